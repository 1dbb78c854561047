#include "daemons/controller/core/core.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "daemons/controller/core/admission.hpp"
#include "daemons/controller/core/eligibility.hpp"
#include "daemons/controller/core/job_control.hpp"
#include "daemons/controller/core/lifecycle.hpp"
#include "daemons/controller/core/listing.hpp"
#include "daemons/controller/core/nodes.hpp"
#include "daemons/controller/core/waiters.hpp"
#include "daemons/wire/overloaded.hpp"

namespace berth::controller {
namespace {

// More would keep other events waiting.
constexpr size_t kStartsEachRound = 2000;
constexpr double kLongestWait = 10;  // in case the wall clock is set

template <typename Alarms, typename Moment, typename Ring>
void ringUntil(Alarms& alarms, Moment now, Ring ring) {
  while (!alarms.empty() && alarms.begin()->first <= now) {
    ring(alarms.extract(alarms.begin()).value().second);
  }
}

}  // namespace

void advance(Cluster& cluster, Now now) {
  cluster.now = now;
  ringUntil(cluster.jobAlarms, now.wall, [&](JobId id) { cluster.toConsider.push_back(id); });
  ringUntil(cluster.ownerAlarms, now.steady, [&](JobId id) { checkOwner(cluster, id); });
  ringUntil(cluster.nodeAlarms, now.steady, [&](const std::string& name) { checkSilence(cluster, name); });
}

double secondsToWait(const Cluster& cluster) {
  double wait = cluster.hasMoreToStart ? 0 : kLongestWait;
  if (!cluster.jobAlarms.empty()) {
    // The wall clock has whole seconds only.
    wait = std::min(wait, std::max(static_cast<double>(cluster.jobAlarms.begin()->first - cluster.now.wall - 1), 0.1));
  }
  wait = cluster.ownerAlarms.empty() ? wait : std::min(wait, cluster.ownerAlarms.begin()->first - cluster.now.steady);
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
                   [&](const DescribeCluster& body) { answer(describeCluster(cluster, body)); },
                   [&](const Relinquish& body) { answer(relinquish(cluster, caller, body)); },
                   [&](const Cancel& body) { answer(cancel(cluster, caller, body)); },
                   [&](const ChangeJobs& body) { answer(changeJobs(cluster, caller, body)); },
                   [&](const GetScript& body) { answer(getScript(cluster, caller, body)); },
                   [&](const ChangeNodes& body) { answer(changeNodes(cluster, caller, body)); },
                   [&](const ChangePartition& body) { answer(changePartition(cluster, caller, body)); },
                   [&](const auto&) { answer(Refusal{"the controller does not know this call; upgrade it"}); },
               },
               call);
  } catch (const Error& error) {
    answer(Refusal{error.what()});
  }
}

Actions settle(Cluster& cluster) {
  cluster.hasMoreToStart = true;
  for (size_t starts = 0; cluster.hasMoreToStart && starts < kStartsEachRound; ++starts) {
    for (; !cluster.toConsider.empty(); cluster.toConsider.pop_front()) {
      if (Job* job = cluster.findJob(cluster.toConsider.front())) {
        consider(cluster, *job);
      }
    }
    std::optional<Scheduler::Start> next = cluster.scheduler->next();
    cluster.hasMoreToStart = next.has_value();
    if (next) {
      start(cluster, *std::move(next));
    }
  }
  for (auto& [client, reply] : cluster.actions.replies) {
    if (auto* submitted = std::get_if<Submitted>(&reply)) {
      const Job* job = cluster.findJob(submitted->job);
      submitted->isWaiting = job != nullptr ? job->state == JobState::kPending : submitted->isWaiting;
    }
  }
  cluster.savedRecords();
  return std::exchange(cluster.actions, {});
}

}  // namespace berth::controller
