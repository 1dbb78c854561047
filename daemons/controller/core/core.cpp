#include "daemons/controller/core/core.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "daemons/controller/core/accounting.hpp"
#include "daemons/controller/core/admission.hpp"
#include "daemons/controller/core/eligibility.hpp"
#include "daemons/controller/core/hosts.hpp"
#include "daemons/controller/core/job_control.hpp"
#include "daemons/controller/core/lifecycle.hpp"
#include "daemons/controller/core/listing.hpp"
#include "daemons/controller/core/nodes.hpp"
#include "daemons/controller/core/parties.hpp"
#include "daemons/controller/core/preemption.hpp"
#include "daemons/controller/core/reservations.hpp"
#include "daemons/controller/core/waiters.hpp"
#include "daemons/controller/core/why.hpp"
#include "daemons/wire/overloaded.hpp"

namespace berth::controller {
namespace {

// More would keep other events waiting.
constexpr int64_t kWorkEachRound = 25'000;  // in about microseconds
constexpr int64_t kCostOfConsidering = 1;
constexpr double kLongestWait = 10;  // in case the wall clock is set

template <typename Alarms, typename Moment, typename Ring>
void ringUntil(Alarms& alarms, Moment now, Ring ring) {
  while (!alarms.empty() && alarms.begin()->first <= now) {
    ring(alarms.extract(alarms.begin()).value().second);
  }
}

// Returns whether it is done.
bool considerAll(Cluster& cluster, int64_t& budget) {
  for (; !cluster.toConsider.empty() && budget > 0; cluster.toConsider.pop_front(), budget -= kCostOfConsidering) {
    if (Job* job = cluster.findJob(cluster.toConsider.front())) {
      consider(cluster, *job);
    }
  }
  return cluster.toConsider.empty();
}

class CoreActor : public sched::Actor {
 public:
  CoreActor(Cluster& cluster, int64_t& budget) : cluster_(cluster), budget_(budget) {}

  void start(sched::Start chosen) override {
    controller::start(cluster_, std::move(chosen));
    considerAll(cluster_, budget_);
  }
  bool wouldStart(JobId id, const std::vector<JobId>& others) override {
    const Job& job = cluster_.jobs.at(id);
    const auto isSibling = [&](JobId other) {
      return cluster_.jobs.contains(other) && cluster_.jobs.at(other).family() == job.family();
    };
    return !isThrottled(cluster_, job, static_cast<size_t>(std::ranges::count_if(others, isSibling)));
  }
  void preempt(const sched::Victim& victim, JobId by) override {
    controller::preempt(cluster_, cluster_.jobs.at(victim.job), victim, by);
  }
  void resume(JobId job) override { controller::resume(cluster_, cluster_.jobs.at(job)); }

 private:
  Cluster& cluster_;
  int64_t& budget_;
};

}  // namespace

void advance(Cluster& cluster, Now now) {
  cluster.now = now;
  cluster.scheduler->setTime(now.wall);
  ringUntil(cluster.jobAlarms, now.wall, [&](JobId id) { cluster.toConsider.push_back(id); });
  ringUntil(cluster.ownerAlarms, now.steady, [&](JobId id) { checkOwner(cluster, id); });
  ringUntil(cluster.nodeAlarms, now.steady, [&](const std::string& name) { checkSilence(cluster, name); });
  answerOverdueInquiries(cluster);
}

Time nextWallAlarm(const Cluster& cluster) {
  return std::min({cluster.jobAlarms.empty() ? kNever : cluster.jobAlarms.begin()->first, cluster.reservationAlarm,
                   cluster.scheduler->nextAlarm()});
}

double secondsToWait(const Cluster& cluster) {
  double wait = cluster.hasMoreToStart ? 0 : kLongestWait;
  // The wall clock has whole seconds only.
  wait = std::min(wait, std::max(static_cast<double>(nextWallAlarm(cluster) - cluster.now.wall - 1), 0.1));
  wait = cluster.ownerAlarms.empty() ? wait : std::min(wait, cluster.ownerAlarms.begin()->first - cluster.now.steady);
  wait = cluster.inquiries.empty() ? wait
                                   : std::min(wait, cluster.inquiries.begin()->second.deadline - cluster.now.steady);
  return cluster.nodeAlarms.empty() ? wait : std::min(wait, cluster.nodeAlarms.begin()->first - cluster.now.steady);
}

void onCall(Cluster& cluster, ClientId client, const Caller& caller, const Call::Body& call) {
  const auto answer = [&](Reply reply) { cluster.actions.replies.emplace_back(client, std::move(reply)); };
  try {
    std::visit(Overloaded{
                   [&](const Submit& body) { answer(submit(cluster, client, caller, body)); },
                   [&](const Await& body) { await(cluster, client, caller, body); },
                   [&](const StartStep& body) { await(cluster, client, caller, body); },
                   [&](const ListJobs& body) { answer(listJobs(cluster, body)); },
                   [&](const ListSteps& body) { answer(listSteps(cluster, body)); },
                   [&](const MeasureJob& body) { measureJob(cluster, client, caller, body); },
                   [&](const Purge& body) { answer(purge(cluster, caller, body)); },
                   [&](const DescribeCluster& body) { answer(describeCluster(cluster, body)); },
                   [&](const Relinquish& body) { answer(relinquish(cluster, caller, body)); },
                   [&](const Cancel& body) { answer(cancel(cluster, caller, body)); },
                   [&](const ChangeJobs& body) { answer(changeJobs(cluster, caller, body)); },
                   [&](const GetScript& body) { answer(getScript(cluster, caller, body)); },
                   [&](const ChangeNodes& body) { answer(changeNodes(cluster, caller, body)); },
                   [&](const ChangeMembers& body) { answer(changeMembers(cluster, caller, body)); },
                   [&](const ChangePartition& body) { answer(changePartition(cluster, caller, body)); },
                   [&](const ChangeParties& body) { answer(changeParties(cluster, caller, body)); },
                   [&](const ChangeReservation& body) { answer(changeReservation(cluster, caller, body)); },
                   [&](const DescribePolicy& body) { answer(describePolicy(cluster, body)); },
                   [&](const Explain& body) { answer(explain(cluster, body)); },
                   [&](const auto&) { answer(Refusal{"the controller does not know this call; upgrade it"}); },
               },
               call);
  } catch (const Error& error) {
    answer(Refusal{error.what()});
  }
}

Actions settle(Cluster& cluster) {
  if (cluster.needsLayout) {
    layOut(cluster);
  }
  tendReservations(cluster);
  int64_t budget = kWorkEachRound;
  CoreActor actor(cluster, budget);
  // Nothing starts before all jobs are in the queue, since the last may be the first.
  do {
    cluster.hasMoreToStart =
        !considerAll(cluster, budget) || cluster.scheduler->run(actor, budget) || !cluster.toConsider.empty();
  } while (cluster.hasMoreToStart && --budget > 0);
  saveUsage(cluster);
  for (auto& [client, reply] : cluster.actions.replies) {
    if (auto* submitted = std::get_if<Submitted>(&reply)) {
      const Job* job = cluster.findJob(submitted->job);
      submitted->isWaiting = job != nullptr ? job->state == JobState::kPending : submitted->isWaiting;
      submitted->cluster = cluster.settings().clusterName;
      submitted->partitions = job != nullptr ? job->request->partitions : "";
    }
  }
  cluster.savedRecords();
  return std::exchange(cluster.actions, {});
}

}  // namespace berth::controller
