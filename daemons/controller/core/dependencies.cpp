#include "daemons/controller/core/dependencies.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "daemons/controller/core/queue.hpp"

namespace berth::controller {
namespace {

using Kind = Condition::Kind;
enum class Verdict : uint8_t { kOpen, kMet, kFailed };

Selector selectorOf(const Condition& condition) {
  return {condition.job, condition.task ? IndexSet::range(*condition.task, 1) : IndexSet()};
}

Cluster::Target targetOf(const Condition& condition) {
  return {condition.job, condition.task ? int64_t{*condition.task} : Cluster::kWhole};
}

bool isInQueue(const Cluster& cluster, const Condition& condition) {
  return condition.task ? !select(cluster, selectorOf(condition)).empty()
                        : cluster.families.contains(condition.job) || cluster.jobs.contains(condition.job);
}

Verdict afterDelay(Cluster& cluster, const Job& job, const Condition& condition, Time start) {
  const Time due = start + static_cast<Time>(condition.delay);
  if (condition.delay == 0 || due <= cluster.now.wall) {
    return Verdict::kMet;
  }
  cluster.jobAlarms.emplace(due, job.id);
  return Verdict::kOpen;
}

Verdict judgeStart(Cluster& cluster, const Job& job, const Condition& condition) {
  Time latest = 0;
  for (const JobId id : select(cluster, selectorOf(condition))) {
    const Job& other = cluster.jobs.at(id);
    if (!other.run && other.restarts == 0) {
      return Verdict::kOpen;
    }
    latest = std::max(latest, other.run ? other.run->start : other.submitted);
  }
  return afterDelay(cluster, job, condition, latest);
}

Verdict judge(Cluster& cluster, const Job& job, Condition condition) {
  if (condition.kind == Kind::kSingleton) {
    const std::optional<JobId> earlier = namesakeBefore(cluster, job);
    if (earlier) {
      cluster.dependents[{*earlier, Cluster::kWhole}].insert(job.id);
    }
    return earlier ? Verdict::kOpen : Verdict::kMet;
  }
  // With no such task, the whole of the other job counts.
  if (condition.kind == Kind::kAfterCorresponding && job.array) {
    condition.task = job.array->lowestTask();
    condition.task =
        isInQueue(cluster, condition) || outcomeOf(cluster, selectorOf(condition)) ? condition.task : std::nullopt;
  }
  if (isInQueue(cluster, condition)) {
    cluster.dependents[targetOf(condition)].insert(job.id);
    return condition.kind == Kind::kAfterStart ? judgeStart(cluster, job, condition) : Verdict::kOpen;
  }
  const std::optional<Job> outcome = outcomeOf(cluster, selectorOf(condition));
  if (!outcome || condition.kind == Kind::kAfterAny) {
    return outcome ? Verdict::kMet : Verdict::kFailed;
  }
  if (condition.kind == Kind::kAfterStart) {
    return afterDelay(cluster, job, condition, outcome->run ? outcome->run->start : outcome->ended);
  }
  return (outcome->state == JobState::kCompleted) != (condition.kind == Kind::kAfterNotOk) ? Verdict::kMet
                                                                                           : Verdict::kFailed;
}

}  // namespace

void requirePossible(Cluster& cluster, const Dependency& dependency, JobId own) {
  std::vector<Condition> toFollow;
  for (const Condition& condition : dependency.conditions) {
    if (condition.kind != Kind::kSingleton && !isInQueue(cluster, condition) &&
        !outcomeOf(cluster, selectorOf(condition))) {
      throw Error("Job dependency problem: there is no job {}", selectorOf(condition).text());
    }
    toFollow.push_back(condition);
  }
  // Nothing can be waiting for a new job yet.
  std::set<JobId> seen;
  while (own <= cluster.lastJobId && !toFollow.empty()) {
    const Selector next = selectorOf(toFollow.back());
    toFollow.pop_back();
    for (const JobId id : select(cluster, next)) {
      const Job& other = cluster.jobs.at(id);
      if (id == own) {
        throw Error("Circular job dependency");
      }
      if (seen.insert(id).second && other.dependency) {
        std::ranges::copy(other.dependency->conditions, std::back_inserter(toFollow));
      }
    }
  }
}

// What is dropped here need not be saved, since the history would drop it again.
Reason checkDependency(Cluster& cluster, Job& job) {
  std::vector<Condition>& conditions = job.dependency->conditions;
  // Of a long list, only the conditions that were stirred can have changed.
  const auto stirred = cluster.stirred.extract(job.id);
  const bool judgesAll = !stirred || job.reason != Reason::kDependency;
  size_t left = 0;
  for (Condition& condition : conditions) {
    const bool isPlain = condition.kind < Kind::kAfterStart;
    Verdict verdict = condition.hasFailed ? Verdict::kFailed : Verdict::kOpen;
    if (!condition.hasFailed && (judgesAll || !isPlain || stirred.mapped().contains(targetOf(condition)))) {
      verdict = judge(cluster, job, condition);
    }
    condition.hasFailed = verdict == Verdict::kFailed;
    conditions[left] = condition;
    left += verdict == Verdict::kMet ? 0 : 1;
  }
  if (left == 0 || (job.dependency->needsOnlyOne && left < conditions.size())) {
    job.dependency.reset();
    cluster.unsaved.insert(job.id);
    return Reason::kNone;
  }
  if (left < conditions.size()) {
    cluster.loosened.insert(job.id);
  }
  conditions.resize(left);
  const auto failures = static_cast<size_t>(std::ranges::count(conditions, true, &Condition::hasFailed));
  return failures >= (job.dependency->needsOnlyOne ? conditions.size() : 1) ? Reason::kDependencyNeverSatisfied
                                                                            : Reason::kDependency;
}

// Which entries a job has is not recorded, so they are swept out when there may be as many as there are jobs.
void forgetDependent(Cluster& cluster) {
  if (++cluster.lostDependents <= cluster.jobs.size()) {
    return;
  }
  cluster.lostDependents = 0;
  for (auto& [target, ids] : cluster.dependents) {
    std::erase_if(ids, [&](JobId id) { return !cluster.jobs.contains(id); });
  }
  std::erase_if(cluster.dependents, [](const auto& entry) { return entry.second.empty(); });
  std::erase_if(cluster.jobAlarms, [&](const auto& alarm) { return !cluster.jobs.contains(alarm.second); });
}

void wakeDependents(Cluster& cluster, const Job& job) {
  const auto wake = [&](JobId id, int64_t first, int64_t last) {
    const auto begin = cluster.dependents.lower_bound({id, first});
    const auto end = cluster.dependents.upper_bound({id, last});
    std::for_each(begin, end, [&](const auto& entry) {
      for (const JobId dependent : entry.second) {
        if (cluster.jobs.contains(dependent)) {
          cluster.stirred[dependent].insert(entry.first);
          cluster.toConsider.push_back(dependent);
        }
      }
    });
    cluster.dependents.erase(begin, end);
  };
  if (!job.array || job.id != job.family()) {
    wake(job.id, Cluster::kWhole, Cluster::kWhole);
  }
  if (job.array) {
    wake(job.family(), job.array->lowestTask(), job.array->isOneTask() ? job.array->lowestTask() : job.array->last);
    // Until hardly a task is waiting, nothing about the whole array is settled.
    const Family& family = cluster.families.at(job.family());
    if (family.groups.size() + family.singles.size() <= family.running + 1) {
      wake(job.family(), Cluster::kWhole, Cluster::kWhole);
    }
  }
}

}  // namespace berth::controller
