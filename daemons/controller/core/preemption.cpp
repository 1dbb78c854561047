#include "daemons/controller/core/preemption.hpp"

#include <fmt/core.h>

#include "daemons/controller/core/lifecycle.hpp"

namespace berth::controller {
namespace {

void announce(Cluster& cluster, Job& job, const Order::Body& order) {
  for (const Share& share : job.run->shares) {
    cluster.order(share.node, job, order);
  }
  cluster.unsaved.insert(job.id);
  cluster.scheduler->update(job);
}

}  // namespace

void preempt(Cluster& cluster, Job& job, const sched::Victim& victim, JobId by) {
  const bool hasGrace = victim.mode != PreemptMode::kSuspend && victim.grace > 0 && !job.isSuspended();
  job.run->preemption = Preemption{by, victim.mode, cluster.now.wall + static_cast<Time>(hasGrace ? victim.grace : 0)};
  cluster.actions.events.push_back(
      fmt::format("job {} preempts job {} of {}, by {}", by, job.label(), job.request->user.name, nameOf(victim.mode)));
  if (victim.mode == PreemptMode::kSuspend) {
    suspend(cluster, job);
    return;
  }
  checkGrace(cluster, job);
  if (hasGrace) {
    announce(cluster, job, GiveNotice());
  } else {
    cluster.scheduler->update(job);
  }
}

void checkGrace(Cluster& cluster, Job& job) {
  if (job.run->preemption->time > cluster.now.wall) {
    cluster.jobAlarms.emplace(job.run->preemption->time, job.id);
  } else {
    conclude(cluster, job, JobState::kPreempted);
  }
}

// A script that succeeds, and that the notice cannot have reached, has done its work.
bool wasCutShort(const Job& job, JobState state) {
  if (!job.run || !job.run->isEvicted()) {
    return false;
  }
  return state == JobState::kPreempted || state == JobState::kFailed ||
         (state == JobState::kCompleted && (job.run->stepsStarted > 0 || job.details.open().warning.signal != 0));
}

void suspend(Cluster& cluster, Job& job) {
  job.run->suspendedAt = job.isSuspended() ? job.run->suspendedAt : cluster.now.wall;
  announce(cluster, job, Pause{true});
}

void resume(Cluster& cluster, Job& job) {
  Run& run = *job.run;
  run.pausedFor += static_cast<Seconds>(std::max<Time>(cluster.now.wall - std::exchange(run.suspendedAt, 0), 0));
  run.resumedAt = cluster.now.wall;
  cluster.actions.events.push_back(fmt::format("job {} of {} resumes", job.label(), job.request->user.name));
  announce(cluster, job, Pause{false});
}

}  // namespace berth::controller
