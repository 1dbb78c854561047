#include "daemons/controller/core/waiters.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "daemons/controller/core/core.hpp"
#include "daemons/controller/core/lifecycle.hpp"
#include "daemons/controller/core/listing.hpp"
#include "daemons/controller/core/steps.hpp"

namespace berth::controller {
namespace {

Awaited awaited(const Cluster& cluster, const Job& job, const std::string& address) {
  const Settings& settings = cluster.settings();
  return {shown(cluster, job, {.details = true}),
          job.run ? Allocation::of(job, settings.clusterName) : Allocation(),
          address.empty() ? settings.controllerAddress : address,
          settings.srunPorts,
          settings.mpiDefault,
          settings.timeLimitUnit,
          settings.killWait};
}

bool isAwaitOver(const Job& job, const Await& call) {
  if (call.step && job.run) {
    const auto step = std::ranges::find(job.run->steps, *call.step, &Step::id);
    if (step == job.run->steps.end() || std::ranges::any_of(step->shares, &Share::isReleased)) {
      return true;
    }
  }
  // A batch job's status comes from its node, and it may yet be requeued.
  return call.untilEnd ? job.ended != 0 && !job.request->isBatch : job.state != JobState::kPending;
}

std::optional<Reply> answerTo(Cluster& cluster, const Await& call, const std::string& address) {
  const Job* job = cluster.findJob(call.job);
  if (job != nullptr && isAwaitOver(*job, call)) {
    return awaited(cluster, *job, address);
  }
  if (job != nullptr || cluster.families.contains(call.job)) {
    return std::nullopt;
  }
  const std::optional<Job> outcome = cluster.records.outcomeOf(call.job);
  if (!outcome) {
    throw Error("Invalid job id specified");
  }
  return awaited(cluster, *outcome, address);
}

std::optional<Reply> answerTo(Cluster& cluster, const StartStep& call, const std::string& address) {
  Job* job = cluster.findJob(call.job);
  if (job == nullptr || job->state != JobState::kRunning) {
    throw Error("{}",
                job != nullptr && !job->run ? "Job is pending execution" : "Job/step already completing or completed");
  }
  std::optional<Step> step = startStep(cluster, *job, call, address);
  return step || !call.isAnsweredAtOnce ? std::move(step) : Step();
}

bool tryToAnswer(Cluster& cluster, const Waiter& waiter) {
  std::optional<Reply> reply;
  try {
    reply = std::visit([&](const auto& call) { return answerTo(cluster, call, waiter.address); }, waiter.call);
  } catch (const Error& error) {
    reply = Refusal{error.what()};
  }
  if (reply) {
    cluster.actions.replies.emplace_back(waiter.client, *std::move(reply));
    return true;
  }
  return false;
}

void wait(Cluster& cluster, JobId id, Waiter waiter) {
  if (!tryToAnswer(cluster, waiter)) {
    cluster.interests.emplace(waiter.client, id);
    cluster.waiters.emplace(id, std::move(waiter));
  }
}

// Not even an admin may run things as another user, or stand in for their srun.
Job* ownJob(Cluster& cluster, const Caller& caller, JobId id) {
  Job* job = cluster.findJob(id);
  if (job != nullptr && job->request->user.uid != caller.user.uid) {
    throw Error("Access/permission denied: job {} belongs to {}", id, job->request->user.name);
  }
  return job;
}

void abandon(Cluster& cluster, JobId id) {
  if (Job* job = cluster.findJob(id); job != nullptr && job->ended == 0 && !(job->run && job->request->outlivesOwner)) {
    job->note = std::string("its srun or salloc has gone");
    conclude(cluster, *job, JobState::kCancelled);
  }
}

}  // namespace

void await(Cluster& cluster, ClientId client, const Caller& caller, const Await& call) {
  if (const Job* job = call.ownsJob ? ownJob(cluster, caller, call.job) : nullptr;
      job != nullptr && !job->request->isBatch) {
    setOwner(cluster, call.job, client);
  }
  wait(cluster, call.job, {client, caller.address, call});
}

void await(Cluster& cluster, ClientId client, const Caller& caller, const StartStep& call) {
  if (call.rendezvous.key.size() > 64) {
    throw Error("a step's key is too long");
  }
  if (const Job* job = ownJob(cluster, caller, call.job); job != nullptr && job->run) {
    requireRoom(cluster, *job, call.shape);
  }
  wait(cluster, call.job, {client, caller.address, call});
}

void answerWaiters(Cluster& cluster, JobId id) {
  for (auto waiter = cluster.waiters.lower_bound(id); waiter != cluster.waiters.end() && waiter->first == id;) {
    waiter = tryToAnswer(cluster, waiter->second) ? cluster.waiters.erase(waiter) : std::next(waiter);
  }
}

void setOwner(Cluster& cluster, JobId id, ClientId client) {
  const Owner& owner =
      cluster.owners[id] = {client, cluster.now.steady + static_cast<double>(cluster.settings().nodeTimeout)};
  if (client == 0) {
    cluster.ownerAlarms.emplace(owner.deadline, id);
  } else {
    cluster.interests.emplace(client, id);
  }
}

void checkOwner(Cluster& cluster, JobId id) {
  const auto owner = cluster.owners.find(id);
  if (owner != cluster.owners.end() && owner->second.client == 0 && owner->second.deadline <= cluster.now.steady) {
    abandon(cluster, id);
  }
}

void onClientGone(Cluster& cluster, ClientId client, bool hasDied) {
  for (auto interest = cluster.interests.lower_bound({client, 0});
       interest != cluster.interests.end() && interest->first == client; interest = cluster.interests.erase(interest)) {
    const JobId id = interest->second;
    for (auto [waiter, end] = cluster.waiters.equal_range(id); waiter != end;) {
      waiter = waiter->second.client == client ? cluster.waiters.erase(waiter) : std::next(waiter);
    }
    if (const auto owner = cluster.owners.find(id); owner == cluster.owners.end() || owner->second.client != client) {
      continue;
    }
    if (hasDied) {
      abandon(cluster, id);
    } else {
      setOwner(cluster, id, 0);
    }
  }
}

Done relinquish(Cluster& cluster, const Caller& caller, const Relinquish& call) {
  Job* job = ownJob(cluster, caller, call.job);
  if (job != nullptr && !job->request->isBatch && job->run) {
    job->run->status = call.status;
    conclude(cluster, *job, call.status == 0 ? JobState::kCompleted : JobState::kFailed,
             call.status == 0 ? Reason::kNone : Reason::kNonZeroExit);
  }
  return {};
}

}  // namespace berth::controller
