#include "daemons/controller/core/accounting.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "common/error.hpp"

namespace berth::controller {
namespace {

constexpr size_t kStepsInPage = 2048;
constexpr JobId kNearbyJobs = 8;  // whose steps are read in one go
constexpr double kMeasuringTime = 3;

// Memory and the node's counters are not sums over steps. The node reports them for the whole job.
void addTasks(Run& run, const Consumption& used) { run.used.edit().add({used.userTime, used.systemTime, used.tasks}); }

Consumption placed(const Job& job, size_t share, const Consumption& used) {
  Consumption result = used.placedOn(static_cast<uint32_t>(share));
  result.gap = result.gap.empty() ? "" : fmt::format("{}: {}", job.run->shares[share].node, result.gap);
  return result;
}

StepRecord recordOf(const Job& job, const Step& step) {
  StepRecord record{
      job.attempt(),           step.id,           step.name, step.start, 0, JobState::kRunning, step.status,
      nodeListOf(step.shares), step.shares.size()};
  for (const Share& share : step.shares) {
    record.tasks += share.tasks;
    record.cpus += share.resources.cpus.size();
  }
  record.used = step.used;
  return record;
}

void answer(Cluster& cluster, std::map<uint64_t, Inquiry>::iterator entry) {
  Inquiry& inquiry = entry->second;
  StepPage page{.silentNodes = {inquiry.awaited.begin(), inquiry.awaited.end()}};
  for (auto& [id, step] : inquiry.steps) {
    page.steps.push_back(std::move(step));
  }
  cluster.actions.replies.emplace_back(inquiry.client, std::move(page));
  cluster.inquiries.erase(entry);
}

// The ids of ended jobs whose outcome a waiting job will yet look up.
std::set<JobId> stillNeeded(const Cluster& cluster) {
  std::set<JobId> needed;
  for (const auto& [id, job] : cluster.jobs) {
    for (size_t i = 0; job.dependency && i < job.dependency->conditions.size(); ++i) {
      needed.insert(job.dependency->conditions[i].job);
    }
  }
  return needed;
}

}  // namespace

void chargeStep(Job& job, Step& step, size_t share, const StepUse* use, Time now) {
  step.status = std::max(step.status, use != nullptr ? use->status : W_EXITCODE(1, 0));
  // The node may have had to wait for the controller.
  step.ended = std::max(
      step.ended,
      use != nullptr ? std::min(now, step.start + static_cast<Time>(std::min(use->ranFor, kDurationLimit)) + 1) : now);
  if (use != nullptr) {
    const Consumption used = placed(job, share, use->used);
    step.used.edit().add(used);
    addTasks(*job.run, used);
  }
}

void chargeShare(Job& job, size_t share, const Holding* holding) {
  Run& run = *job.run;
  if (holding == nullptr || (!holding->rest && holding->cause == Holding::Cause::kLost)) {
    run.used.edit().add(placed(job, share, {.gap = "its figures were lost with the job"}));
    return;
  }
  if (holding->script) {
    run.script = placed(job, share, *holding->script);
    addTasks(run, *run.script);
  }
  if (holding->rest) {
    run.used.edit().add(placed(job, share, *holding->rest));
  }
}

void archiveStep(Cluster& cluster, const Job& job, const Step& step) {
  StepRecord record = recordOf(job, step);
  const bool isWhole = std::ranges::all_of(step.shares, &Share::isReleased);
  record.ended = isWhole ? step.ended : std::max(step.start, job.ended);
  record.state = isWhole ? stateOfStep(job.state, step.status) : JobState::kCancelled;
  cluster.records.archiveStep(record);
}

StepPage listSteps(Cluster& cluster, const ListSteps& call) {
  StepPage page;
  const std::vector<Attempt>& wanted = call.attempts;
  for (auto first = wanted.begin(); first != wanted.end() && !page.hasMore;) {
    auto last = std::adjacent_find(first, wanted.end(),
                                   [](const Attempt& a, const Attempt& b) { return b.job - a.job > kNearbyJobs; });
    last -= last == wanted.end() ? 1 : 0;
    size_t seen = 0;
    cluster.records.scanSteps(*first, first == wanted.begin() ? call.firstStep : 0, *last, [&](StepRecord step) {
      if (std::binary_search(first, last + 1, step.attempt)) {
        page.steps.push_back(std::move(step));
      }
      page.hasMore = page.steps.size() >= kStepsInPage || (++seen >= 8 * kStepsInPage && !page.steps.empty());
      return !page.hasMore;
    });
    first = last + 1;
  }
  // The running ones, up to where the page ends.
  using Place = std::pair<Attempt, uint32_t>;
  const auto placeOf = [](const StepRecord& step) { return Place(step.attempt, step.id); };
  const Place end = page.hasMore ? placeOf(page.steps.back()) : Place({UINT64_MAX}, 0);
  for (const Attempt& attempt : wanted) {
    const Job* job = cluster.findJob(attempt.job);
    for (size_t i = 0; job != nullptr && job->run && job->attempt() == attempt && i < job->run->steps.size(); ++i) {
      const Step& step = job->run->steps[i];
      if (const Place place(attempt, step.id); place >= Place(wanted[0], call.firstStep) && place < end) {
        page.steps.push_back(recordOf(*job, step));
      }
    }
  }
  std::ranges::sort(page.steps, {}, placeOf);
  return page;
}

void measureJob(Cluster& cluster, ClientId client, const Caller& caller, const MeasureJob& call) {
  const Job* job = cluster.findJob(call.job);
  if (job == nullptr || !job->holdsNodes()) {
    throw Error("job {} is not running; sacct has the figures of those that have ended", call.job);
  }
  authorize(cluster, caller, *job, "measure");
  const auto entry =
      cluster.inquiries.try_emplace(++cluster.lastInquiry, client, cluster.now.steady + kMeasuringTime).first;
  Inquiry& inquiry = entry->second;
  for (const Step& step : job->run->steps) {
    inquiry.steps[step.id] = recordOf(*job, step);
  }
  if (job->request->isBatch) {
    inquiry.steps[kBatchStep] = scriptOf(*job);
  }
  for (const Share& share : job->run->shares) {
    if (!share.isReleased && cluster.keeperOf(*job, share.node) != nullptr) {
      inquiry.awaited.insert(share.node);
      cluster.order(share.node, *job, TakeMeasurement{entry->first});
    }
  }
}

void noteMeasurement(Cluster& cluster, const Job& job, size_t share, const Measurement& measurement) {
  const auto entry = cluster.inquiries.find(measurement.inquiry);
  if (entry == cluster.inquiries.end()) {
    return;
  }
  Inquiry& inquiry = entry->second;
  if (!inquiry.steps.empty() && inquiry.steps.begin()->second.attempt != job.attempt()) {
    return;  // it was asked by an earlier controller
  }
  if (inquiry.awaited.erase(job.run->shares[share].node) > 0) {
    for (const StepUse& use : measurement.steps) {
      if (const auto step = inquiry.steps.find(use.id); step != inquiry.steps.end()) {
        step->second.used.edit().add(placed(job, share, use.used));
      }
    }
  }
  if (inquiry.awaited.empty()) {
    answer(cluster, entry);
  }
}

void answerOverdueInquiries(Cluster& cluster) {
  while (!cluster.inquiries.empty() && cluster.inquiries.begin()->second.deadline <= cluster.now.steady) {
    answer(cluster, cluster.inquiries.begin());
  }
}

Done purge(Cluster& cluster, const Caller& caller, const Purge& call) {
  authorize(cluster, caller, Role::kAdmin, fmt::format("purge {} job records", call.records.size()));
  // A restart would look up again what these have found out already.
  cluster.unsaved.merge(std::exchange(cluster.loosened, {}));
  const std::set<JobId> needed = stillNeeded(cluster);
  std::vector<Bookmark> records = call.records;
  std::erase_if(records, [&](const Bookmark& record) {
    return cluster.jobs.contains(record.id) || cluster.families.contains(record.family) || needed.contains(record.id) ||
           needed.contains(record.family);
  });
  cluster.savedRecords().purge(records);
  return {std::to_string(records.size())};
}

}  // namespace berth::controller
