#include "daemons/commands/accounting/history.hpp"

#include <algorithm>
#include <ranges>

#include "daemons/commands/program.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::commands {

std::vector<StepRecord> fetchSteps(Client& client, const std::deque<Job>& jobs) {
  constexpr ptrdiff_t kAttemptsAtOnce = 1024;
  std::vector<Attempt> attempts;
  for (const Job& job : jobs) {
    if (job.run && job.run->stepsStarted > 0) {
      attempts.push_back(job.attempt());
    }
  }
  std::ranges::sort(attempts);
  std::vector<StepRecord> steps;
  uint32_t firstStep = 0;
  for (auto next = attempts.begin(); next != attempts.end();) {
    const auto end = next + std::min(attempts.end() - next, kAttemptsAtOnce);
    auto page = client.ask<StepPage>(ListSteps{{next, end}, firstStep});
    const bool isCut = page.hasMore && !page.steps.empty();
    next = isCut ? std::lower_bound(next, end, page.steps.back().attempt) : end;
    firstStep = isCut ? page.steps.back().id + 1 : 0;
    steps.append_range(std::views::as_rvalue(page.steps));
  }
  return steps;
}

void forEachBatchOfRecords(const JobFilter& filter, const std::function<void(JobList)>& take) {
  Client client;
  std::deque<Job> queued = JobList::fetch(client, filter, {.details = true}, ListJobs::Source::kQueue).jobs;
  std::ranges::stable_sort(queued, {}, &Job::family);
  std::deque<Job> ended;
  forEachPage(client, {filter, ListJobs::Source::kHistory, {.details = true}}, [&](const JobPage& page) {
    ended.append_range(std::views::transform(page.jobs, &Packed<Job>::open));
    const auto takeWholeFamilies = [&](std::deque<Job>& jobs) {
      const auto end = page.next ? std::ranges::lower_bound(jobs, page.next->family, {}, &Job::family) : jobs.end();
      std::deque<Job> whole(std::move_iterator(jobs.begin()), std::move_iterator(end));
      jobs.erase(jobs.begin(), end);
      return whole;
    };
    JobList whole{takeWholeFamilies(ended), page.now};
    whole.addQueued(takeWholeFamilies(queued));
    take(std::move(whole));
  });
}

JobList findJobs(Client& client, const Selector& selector) {
  JobList list = JobList::fetch(client, {.jobs = {selector}}, {.details = true}, ListJobs::Source::kHistory);
  list.dropEarlierAttempts();
  if (list.jobs.empty()) {
    throw Error("there is no job {}", selector.text());
  }
  std::ranges::sort(list.jobs, {}, Bookmark::of);
  return list;
}

std::vector<StepRecord> measureSteps(Client& client, JobId job) {
  auto page = client.ask<StepPage>(MeasureJob{job});
  if (!page.silentNodes.empty()) {
    inform(fmt::format("the figures of job {} lack {}, which did not answer", job, compressHosts(page.silentNodes)));
  }
  return std::move(page.steps);
}

std::string fetchSetting(Client& client, std::string_view name) {
  for (const std::string& line : client.ask<ClusterView>(DescribeCluster()).settings) {
    if (line.starts_with(fmt::format("{}=", name))) {
      return line.substr(name.size() + 1);
    }
  }
  return "";
}

}  // namespace berth::commands
