#include "daemons/commands/show/job_query.hpp"

#include <unistd.h>

#include <algorithm>
#include <ranges>

#include <map>
#include "common/status_line.hpp"
#include "common/text.hpp"
#include "daemons/host/users.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/model/named_jobs.hpp"

namespace berth::commands {
namespace {

void fetchPages(Client& client, const ListJobs& call, JobList& list) {
  Activity activity("Reading jobs");
  forEachPage(client, call, [&](const JobPage& page) {
    activity.advance(page.jobs.size());
    list.now = page.now;
    for (const Packed<Job>& job : page.jobs) {
      list.jobs.push_back(job.open());
    }
  });
}

}  // namespace

// The controller makes the next page while this one is read.
void forEachPage(Client& client, ListJobs call, const std::function<void(JobPage)>& take) {
  client.send(call);
  for (bool isLast = false; !isLast;) {
    auto page = client.receive<JobPage>();
    isLast = !page.next;
    if (page.next) {
      call.after = *page.next;
      client.send(call);
    }
    take(std::move(page));
  }
}

// In this order, a job that ends meanwhile is seen twice, and never not at all.
JobList JobList::fetch(Client& client, const JobFilter& filter, const Extras& extras, ListJobs::Source source) {
  if (!filter.isSound()) {
    throw Error("that is too many jobs, users or names to look for at once");
  }
  JobList list;
  fetchPages(client, {filter, ListJobs::Source::kQueue, extras}, list);
  if (source != ListJobs::Source::kQueue) {
    std::deque<Job> queued = std::exchange(list.jobs, {});
    fetchPages(client, {filter, source, extras}, list);
    list.addQueued(std::move(queued));
  }
  return list;
}

// The queue's word counts, since only it has what has become of a requeued job, or of a group's other tasks.
void JobList::addQueued(std::deque<Job> queued) {
  std::vector<Attempt> attempts(std::from_range, std::views::transform(queued, &Job::attempt));
  std::ranges::sort(attempts);
  std::multimap<JobId, const ArrayPart*> groups;
  for (const Job& job : queued) {
    if (job.array && !job.array->isOneTask()) {
      groups.emplace(job.family(), job.array.get());
    }
  }
  std::erase_if(jobs, [&](const Job& ended) {
    const auto same = std::ranges::lower_bound(attempts, ended.id, {}, &Attempt::job);
    const auto [first, last] = groups.equal_range(ended.family());
    return (same != attempts.end() && same->job == ended.id && same->restarts <= ended.restarts) ||
           (ended.array && std::any_of(first, last, [&](const auto& group) {
              return !(group.second->places & ended.array->places).empty();
            }));
  });
  jobs.prepend_range(std::views::as_rvalue(queued));
}

void JobList::dropEarlierAttempts() {
  std::erase_if(jobs, [](const Job& job) { return job.run && job.run->willRequeue && !job.holdsNodes(); });
}

void JobList::narrowArrays(const std::vector<Selector>& selectors, bool splits) {
  const NamedJobs wanted(selectors);
  for (size_t i = 0, count = jobs.size(); i < count && (splits || !selectors.empty()); ++i) {
    Job& job = jobs[i];
    if (!job.array || job.array->isOneTask()) {
      continue;
    }
    const IndexSet named = selectors.empty() ? job.array->places : wanted.placesIn(job);
    job.array->places = splits ? named.lowest(1) : named;
    for (const uint32_t place : (named - job.array->places).list()) {
      jobs.emplace_back(job).array->places = IndexSet::range(place, 1);
    }
  }
}

Words parseWords(std::string_view list) { return split(list, ','); }

Words parseSortedHosts(std::string_view list) {
  Words names = expandHosts(list);
  std::ranges::sort(names);
  return names;
}

std::vector<JobState> parseStates(std::string_view list) {
  std::vector<JobState> states;
  for (const std::string& name : split(toLower(list) == "all" ? "" : list, ',')) {
    states.push_back(parseJobState(name).value_or(JobState{UINT8_MAX}));  // which no job has
  }
  return states;
}

void requireValue(const std::string& value) {
  if (value.find_first_not_of(", \t") == std::string::npos) {
    throw Error("No job identification provided: a value is empty");
  }
}

void refuseEmptyValues(Flags& flags) {
  for (Flag& flag : flags) {
    if (!flag.value.empty()) {
      flag.apply = [apply = flag.apply](const std::string& value) {
        requireValue(value);
        apply(value);
      };
    }
  }
}

Flags filterFlags(JobFilter& filter, std::string_view letters) {
  const auto letter = [&](size_t i) { return i >= letters.size() || letters[i] == ' ' ? '\0' : letters[i]; };
  return {{"user", letter(0), "NAME,...", "Only these users' jobs", store(filter.users, parseUsers)},
          {"me", 0, "", "Only your own", [&](const std::string&) { filter.users = {::geteuid()}; }},
          {"name", letter(1), "NAME,...", "Only jobs with these names", store(filter.names, parseWords)},
          {"partition", letter(2), "NAME,...", "Only those in these partitions", store(filter.partitions, parseWords),
           "PARTITION"},
          {"accounts", letter(3), "NAME,...", "Only those of these accounts", store(filter.accounts, parseWords)},
          {"nodelist", letter(4), "HOSTS", "Only those on these nodes", store(filter.nodes, parseSortedHosts)},
          {"qos", letter(5), "NAME,...", "Only those with these QOS", store(filter.qos, parseWords)},
          {"reservation", letter(6), "NAME,...", "Only those that name these reservations",
           store(filter.reservations, parseWords)}};
}

}  // namespace berth::commands
