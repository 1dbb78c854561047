#include "daemons/controller/core/eligibility.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "daemons/controller/core/dependencies.hpp"
#include "daemons/controller/core/lifecycle.hpp"
#include "daemons/controller/core/preemption.hpp"

namespace berth::controller {
namespace {

bool hasPartition(const Cluster& cluster, const Job& job) {
  const std::string& names = job.request->partitions;
  return cluster.findPartition(names) != nullptr ||
         std::ranges::any_of(split(names, ','),
                             [&](const std::string& name) { return cluster.findPartition(name) != nullptr; });
}

Reason obstacle(Cluster& cluster, Job& job) {
  if (job.hold != Reason::kNone) {
    return job.hold;
  }
  if (!hasPartition(cluster, job)) {
    return Reason::kPartitionRemoved;
  }
  if (const Reason reason = job.dependency ? checkDependency(cluster, job) : Reason::kNone; reason != Reason::kNone) {
    return reason;
  }
  if (job.begin > cluster.now.wall) {
    cluster.jobAlarms.emplace(job.begin, job.id);
    return Reason::kBeginTime;
  }
  return isThrottled(cluster, job) ? Reason::kArrayThrottle : Reason::kNone;
}

}  // namespace

bool isThrottled(Cluster& cluster, const Job& job, size_t more) {
  return job.array && job.array->throttle > 0 &&
         cluster.families.at(job.family()).running + more >= job.array->throttle;
}

void wakeThrottled(Cluster& cluster, const Job& job) {
  if (job.array && !isThrottled(cluster, job)) {
    const std::set<JobId>& throttled = cluster.families.at(job.family()).throttled;
    const auto next = throttled.begin() != throttled.end() && *throttled.begin() == job.id
                          ? std::next(throttled.begin())
                          : throttled.begin();
    if (next != throttled.end()) {
      cluster.toConsider.push_back(*next);
    }
  }
}

void consider(Cluster& cluster, Job& job) {
  if (job.state == JobState::kRunning && job.run->isEvicted()) {
    checkGrace(cluster, job);
  }
  if (job.state != JobState::kPending) {
    return;
  }
  job.reason = obstacle(cluster, job);
  if (job.array) {
    std::set<JobId>& throttled = cluster.families.at(job.family()).throttled;
    throttled.erase(job.id);
    if (job.reason == Reason::kArrayThrottle) {
      throttled.insert(job.id);
    } else if (job.reason != Reason::kNone) {
      wakeThrottled(cluster, job);
    }
  }
  if (job.reason == Reason::kNone) {
    cluster.scheduler->enqueue(job);
    return;
  }
  cluster.scheduler->dequeue(job);
  if (job.reason == Reason::kDependencyNeverSatisfied &&
      (!job.request->isBatch || job.details.open().diesWithDependency)) {
    conclude(cluster, job, JobState::kCancelled, job.reason);
  }
}

void unsettle(Cluster& cluster, Job& job) {
  cluster.scheduler->dequeue(job);
  job.reason = job.state == JobState::kPending ? Reason::kNone : job.reason;
  cluster.unsaved.insert(job.id);
  cluster.toConsider.push_back(job.id);
}

}  // namespace berth::controller
