#include "daemons/controller/core/lifecycle.hpp"

#include <algorithm>
#include <ranges>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/accounting.hpp"
#include "daemons/controller/core/dependencies.hpp"
#include "daemons/controller/core/eligibility.hpp"
#include "daemons/controller/core/machines.hpp"
#include "daemons/controller/core/preemption.hpp"
#include "daemons/controller/core/queue.hpp"
#include "daemons/controller/core/steps.hpp"
#include "daemons/controller/core/waiters.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::controller {
namespace {

constexpr uint8_t kLaunchTries = 3;

uint32_t mailEventsOf(const Job& job) {
  if (job.state == JobState::kRunning) {
    return kMailBegin;
  }
  if (job.run && job.run->willRequeue) {
    return kMailRequeue;
  }
  return kMailEnd | (job.state == JobState::kCompleted ? 0 : kMailFail) |
         (job.state == JobState::kTimeout ? kMailTimeLimit : 0);
}

// Unless it asks for more, an array gets mail when its first task begins and when its last one ends.
void mailAbout(Cluster& cluster, const Job& job) {
  const Details details = job.details.open();
  if (details.mailEvents == 0) {
    return;
  }
  std::optional<Job> worst;
  if (job.array && (details.mailEvents & kMailEachTask) == 0) {
    const Family& family = cluster.families.at(job.family());
    const bool isStart = job.state == JobState::kRunning;
    if (isStart ? job.array->lowestTask() != job.array->first : family.singles.size() + family.groups.size() > 1) {
      return;
    }
    worst = isStart ? std::nullopt : cluster.records.outcomeOf(job.family());
  }
  const Job& subject = worst ? *worst : job;
  if ((details.mailEvents & mailEventsOf(subject)) != 0) {
    cluster.actions.mails.push_back(
        {details.mailUser.empty() ? job.request->user.name : details.mailUser,
         printable(fmt::format("Berth Job_id={} Name={} {}, Run time {}", subject.label(), job.name,
                               nameOf(subject.state), formatDuration(subject.elapsed(cluster.now.wall))))});
  }
}

bool hasSomewhereToRun(const Cluster& cluster, const Job& job) {
  return std::ranges::any_of(split(job.request->partitions, ','), [&](const std::string& name) {
    const PartitionConfig* partition = cluster.findPartition(name);
    return partition != nullptr &&
           cluster.scheduler->couldRun(*job.request, *partition, sched::Scheduler::Hosts::kOpen);
  });
}

void requeue(Cluster& cluster, Job& job) {
  if (job.reason == Reason::kLaunchFailure &&
      (++job.launchFailures >= kLaunchTries || !hasSomewhereToRun(cluster, job))) {
    job.hold = Reason::kLaunchKeptFailing;
  }
  if (job.reason == Reason::kOutOfMemory && ++job.launchFailures >= kLaunchTries) {
    job.hold = Reason::kKeptOverusing;
  }
  ++job.restarts;
  job.state = JobState::kPending;
  job.ended = 0;
  job.run.reset();
  unsettle(cluster, job);
}

// The attempt has no nodes left.
void finish(Cluster& cluster, Job& job) {
  const bool requeues = job.run && job.run->willRequeue;
  if (job.run) {
    for (const Step& step : std::exchange(job.run->steps, {})) {
      archiveStep(cluster, job, step);
    }
    cluster.scheduler->finish(job);
  }
  if (job.run && job.array) {
    --cluster.families.at(job.family()).running;
  }
  wakeThrottled(cluster, job);
  cluster.records.archive(job, !requeues);
  if (!cluster.settings().completionWriter.empty()) {
    cluster.records.saveCompletion(job);
  }
  cluster.tally.ended.at(static_cast<size_t>(job.state)) += job.taskCount();
  cluster.actions.events.push_back(fmt::format("job {} of {} is {}{}{}", job.label(), job.request->user.name,
                                               nameOf(job.state), job.run ? " on " + nodeListOf(job.run->shares) : "",
                                               job.note && job.state != JobState::kCompleted ? ": " + *job.note : ""));
  mailAbout(cluster, job);
  if (requeues) {
    requeue(cluster, job);
    return;
  }
  const JobId id = job.id;
  const JobId family = job.family();
  const bool isBatch = job.request->isBatch;
  wakeDependents(cluster, job);
  cluster.scheduler->countSubmitted(*job.request, -static_cast<int64_t>(job.taskCount()));
  const bool wasDependent = static_cast<bool>(job.dependency);
  removeJob(cluster, job);
  if (wasDependent) {
    forgetDependent(cluster);
  }
  if (isBatch && !cluster.families.contains(family)) {
    cluster.records.dropPayload(family);
  }
  cluster.owners.erase(id);
  cluster.loosened.erase(id);
  answerWaiters(cluster, id);
  if (family != id) {
    answerWaiters(cluster, family);
  }
}

void launch(Cluster& cluster, Job& job, size_t share, const Allocation& allocation, std::optional<Payload> payload) {
  const std::string& login = job.run->login;
  if (share > 0 && !login.empty()) {
    return;
  }
  std::vector<Place> places = login.empty() ? std::vector<Place>() : placesOf(cluster, *job.run);
  Box<Run> run = std::move(job.run);
  Launch order{job,
               allocation,
               login.empty() ? run->shares[share] : Share{login},
               std::move(payload),
               std::move(places),
               cluster.members.of(login).protocol};
  job.run = std::move(run);
  cluster.order(job.run->shares[share].node, job, std::move(order));
}

Allocation allocationOf(Cluster& cluster, const Job& job) {
  Allocation allocation = Allocation::of(job, cluster.settings().clusterName);
  const auto hostOf = [&](const Share& share) -> const std::string& {
    const Node* node = cluster.findNode(share.node);
    return node != nullptr ? node->host() : share.node;
  };
  if (std::ranges::any_of(job.run->shares, [&](const Share& share) { return hostOf(share) != share.node; })) {
    allocation.hostList = compressHosts(std::ranges::to<Words>(std::views::transform(job.run->shares, hostOf)));
  }
  return allocation;
}

}  // namespace

void start(Cluster& cluster, sched::Start chosen) {
  Job* job = &cluster.jobs.at(chosen.job);
  if (isThrottled(cluster, *job)) {
    consider(cluster, *job);
    return;
  }
  std::optional<Payload> payload = job->request->isBatch ? cluster.records.loadPayload(job->family()) : std::nullopt;
  if (job->request->isBatch && !payload) {
    unsettle(cluster, *job);
    job->hold = Reason::kDamaged;
    job->note = std::string("its script in the job database is damaged; cancel it and submit it again");
    return;
  }

  if (job->array) {
    job = &splitOff(cluster, *job, job->array->places.lowest(1));
    ++cluster.families.at(job->family()).running;
    wakeThrottled(cluster, *job);
  }
  cluster.scheduler->dequeue(*job);
  cluster.unsaved.insert(job->id);
  ++cluster.tally.started;
  job->state = JobState::kRunning;
  job->priority = chosen.priority;
  job->note.reset();
  const size_t count = chosen.shares.size();
  job->run = Run{std::move(chosen.partition), cluster.now.wall, std::move(chosen.shares), count};
  cluster.scheduler->occupy(*job);
  if (const NodeConfig& first = *cluster.findNode(job->run->shares[0].node)->config; first.isInMachine()) {
    Node& login = *chooseLogin(cluster, first.vnode->machine);  // its vnodes are open only while there is one
    login.shares[job->id] = 0;
    job->run->login = login.record.name;
  }
  const Allocation allocation = allocationOf(cluster, *job);
  for (size_t i = 0; i < count; ++i) {
    Node& node = *cluster.findNode(job->run->shares[i].node);
    node.shares[job->id] = i;
    launch(cluster, *job, i, allocation, std::exchange(payload, std::nullopt));
  }
  mailAbout(cluster, *job);
  wakeDependents(cluster, *job);
  answerWaiters(cluster, job->id);
}

void brief(Cluster& cluster, Job& job, size_t share, bool withLaunch) {
  const std::string& node = job.run->shares[share].node;
  if (job.state != JobState::kRunning) {
    cluster.order(node, job, Terminate{job.state});
    return;
  }
  if (withLaunch) {
    // An empty script fails at its launch, as a damaged one should.
    const bool hasScript = share == 0 && job.request->isBatch;
    launch(cluster, job, share, allocationOf(cluster, job),
           hasScript ? std::optional(cluster.records.loadPayload(job.family()).value_or(Payload())) : std::nullopt);
  } else {
    cluster.order(node, job, SetTimeLimit{job.request->timeLimit});
  }
  if (job.isSuspended() || job.run->resumedAt != 0) {
    cluster.order(node, job, Pause{job.isSuspended()});
  }
  for (const Step& step : job.run->steps) {
    const auto part = std::ranges::find(step.shares, node, &Share::node);
    if (part != step.shares.end() && !part->isReleased) {
      cluster.order(node, job, launchOf(step, static_cast<uint32_t>(part - step.shares.begin())));
    }
  }
}

void conclude(Cluster& cluster, Job& job, JobState state, Reason reason, bool requeues) {
  if (job.state != JobState::kPending && job.state != JobState::kRunning) {
    return;
  }
  cluster.unsaved.insert(job.id);
  if (wasCutShort(job, state)) {
    state = JobState::kPreempted;
    reason = Reason::kNone;
    requeues = job.run->preemption->mode == PreemptMode::kRequeue && job.request->mayRequeue;
    job.note = fmt::format("preempted by job {}", job.run->preemption->by);
  }
  job.state = state;
  job.reason = reason;
  job.ended = job.ended == 0 ? cluster.now.wall : job.ended;
  if (!job.run) {
    cluster.scheduler->dequeue(job);
    finish(cluster, job);
    return;
  }
  job.run->willRequeue = requeues;
  cluster.scheduler->noteEnding(job);
  for (const Share& share : job.run->shares) {
    if (!share.isReleased) {
      cluster.order(share.node, job, Terminate{state});
    }
  }
  answerWaiters(cluster, job.id);
}

void release(Cluster& cluster, Job& job, size_t share) {
  Run& run = *job.run;
  const bool isWhole = !run.login.empty();
  if (Node* login = isWhole ? cluster.keeperOf(job, run.shares[0].node) : nullptr) {
    login->shares.erase(job.id);
  }
  for (Share& released : std::span(run.shares).subspan(isWhole ? 0 : share, isWhole ? run.shares.size() : 1)) {
    if (Node* node = cluster.findNode(released.node)) {
      node->shares.erase(job.id);
      cluster.scheduler->vacate(job, cluster.indexOf(*node));
    }
    released.isReleased = true;
    --run.sharesHeld;
  }
  cluster.unsaved.insert(job.id);
  if (run.sharesHeld == 0) {
    finish(cluster, job);
  }
}

void loseShare(Cluster& cluster, Job& job, size_t share, const std::string& why) {
  if (!job.run->shares[share].isReleased) {
    chargeShare(job, share, nullptr);
  }
  if (job.state == JobState::kRunning) {
    job.note = fmt::format("{}: {}", job.run->shares[share].node, why);
  }
  conclude(cluster, job, JobState::kNodeFail, Reason::kNodeDown, job.request->mayRequeue);
  release(cluster, job, share);
}

}  // namespace berth::controller
