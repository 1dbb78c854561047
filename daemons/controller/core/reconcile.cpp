// Makes what the nodes hold and what the controller has recorded agree.
#include <algorithm>

#include "common/error.hpp"
#include "daemons/controller/core/accounting.hpp"
#include "daemons/controller/core/core.hpp"
#include "daemons/controller/core/hosts.hpp"
#include "daemons/controller/core/lifecycle.hpp"
#include "daemons/controller/core/machines.hpp"
#include "daemons/controller/core/nodes.hpp"
#include "daemons/controller/core/steps.hpp"
#include "daemons/wire/overloaded.hpp"

namespace berth::controller {
namespace {

using Cause = Holding::Cause;
using Phase = Holding::Phase;

// The job, if this is its present attempt and it has a share on the node.
Job* holderOf(Cluster& cluster, const Node& node, const Attempt& attempt) {
  Job* job = node.shares.contains(attempt.job) ? cluster.findJob(attempt.job) : nullptr;
  return job != nullptr && job->attempt() == attempt ? job : nullptr;
}

void onStray(Cluster& cluster, Node& node, const Holding& holding) {
  if (holding.phase != Phase::kHeld) {
    node.strays.erase(holding.attempt);
  } else if (node.strays.insert(holding.attempt).second) {
    cluster.order(node, holding.attempt, Terminate{JobState::kNodeFail});
  }
  if (holding.phase != Phase::kNeverArrived) {
    cluster.actions.events.push_back(
        fmt::format("{} reports job {}, restart {}, which is not known to run there; skipping it", node.record.name,
                    holding.attempt.job, holding.attempt.restarts));
  }
  refresh(cluster, node);
}

void applyCause(Cluster& cluster, const Node& node, Job& job, const Holding& holding) {
  const auto end = [&](JobState state, Reason reason, bool requeues = false) {
    // An srun may give its job back before the node has said why the tasks died.
    const bool overrules =
        job.reason == Reason::kNonZeroExit && (state == JobState::kTimeout || state == JobState::kOutOfMemory);
    if (job.state == JobState::kRunning || overrules) {
      job.note =
          holding.problem.empty() ? Box<std::string>() : fmt::format("{}: {:.1000}", node.record.name, holding.problem);
      // The node may have had to wait for the controller.
      job.ended =
          std::min(cluster.now.wall, job.run->start + static_cast<Time>(std::min(holding.ranFor, kDurationLimit)) + 1);
      job.state = JobState::kRunning;
      conclude(cluster, job, state, reason, requeues);
    }
  };
  switch (holding.cause) {
    case Cause::kNone:
      break;
    case Cause::kScriptEnded:
      end(holding.status == 0 ? JobState::kCompleted : JobState::kFailed,
          holding.status == 0 ? Reason::kNone : Reason::kNonZeroExit);
      break;
    case Cause::kTimeLimit:
      end(JobState::kTimeout, Reason::kTimeLimit);
      break;
    case Cause::kOutOfMemory:
    case Cause::kOutOfSwap:
      end(JobState::kOutOfMemory, Reason::kOutOfMemory,
          job.request->mayRequeue &&
              (holding.cause == Cause::kOutOfSwap ? cluster.settings().swapOveruse
                                                  : cluster.settings().memoryOveruse) == OveruseAction::kRequeue);
      break;
    case Cause::kBadJob:
      end(JobState::kFailed, Reason::kLaunchFailure);
      break;
    case Cause::kLaunchFailed:
      // The script may have begun on the first node.
      end(JobState::kNodeFail, Reason::kLaunchFailure,
          job.request->mayRequeue || (job.request->isBatch && node.shares.at(job.id) == 0));
      break;
    default:
      end(JobState::kNodeFail, Reason::kNodeDown, job.request->mayRequeue);
  }
}

bool isOn(const Node& node, const Holding& holding) {
  return holding.segment == (node.config->vnode ? node.config->vnode->segment : std::nullopt);
}

// One from before the host's vnodes changed.
void endIfHomeless(Cluster& cluster, const std::vector<Node*>& nodes, const Holding& holding) {
  if (std::ranges::none_of(nodes, [&](const Node* node) { return isOn(*node, holding); })) {
    cluster.actions.orders.emplace_back(
        nodes[0]->host(),
        Order{holding.attempt,
              holding.phase == Phase::kHeld ? Order::Body(Terminate{JobState::kNodeFail}) : Order::Body(Forget()),
              holding.segment});
  }
}

void onHolding(Cluster& cluster, Node& node, const Holding& holding) {
  if (!holding.nodeFault.empty()) {
    closeNode(cluster, node, NodeRecord::Closer::kFault, holding.nodeFault);
  }
  if (holding.phase == Phase::kOver) {
    cluster.order(node, holding.attempt, Forget());
  }
  Job* job = holderOf(cluster, node, holding.attempt);
  if (job == nullptr) {
    onStray(cluster, node, holding);
    return;
  }
  const size_t share = node.shares.at(job->id);
  if (holding.phase == Phase::kNeverArrived && job->state == JobState::kRunning) {
    brief(cluster, *job, share, true);
    return;
  }
  if (holding.measurement) {
    noteMeasurement(cluster, *job, share, *holding.measurement);
  }
  if (holding.phase == Phase::kHeld) {
    applyCause(cluster, node, *job, holding);
    noteSteps(cluster, *job, share, holding);
    return;
  }
  job->run->shares[share].isReleased = true;  // so that it is not told to terminate
  job->run->status = share == 0 && job->request->isBatch ? holding.status : job->run->status;
  applyCause(cluster, node, *job, holding);
  noteSteps(cluster, *job, share, holding);
  chargeShare(*job, share, &holding);
  loseShare(cluster, *job, share, "the node gave it up");  // only releases, unless the node gave no cause
}

void onRegistration(Cluster& cluster, Node& node, const Registration& registration) {
  NodeRecord& record = node.record;
  node.isConnected = false;
  node.strays.clear();
  const Hardware& hardware = node.config->vnode ? node.config->vnode->found : registration.hardware;
  if (record.incarnation != registration.incarnation || record.detected != hardware) {
    if (record.incarnation != registration.incarnation) {
      loseJobsOn(cluster, node, "the node was restarted");
    }
    record.incarnation = registration.incarnation;
    record.detected = hardware;
    cluster.hasNewHardware = true;
    saveNode(cluster, node);
  }
  node.isConnected = true;
  node.isLost = false;
  node.lostAt = 0;

  std::set<Attempt> listed;
  for (const Holding& holding : registration.holdings) {
    if (isOn(node, holding)) {
      listed.insert(holding.attempt);
      onHolding(cluster, node, holding);
    }
  }
  for (const auto& [id, share] : std::map(node.shares)) {
    Job& job = cluster.jobs.at(id);
    if (listed.contains(job.attempt())) {
      brief(cluster, job, share, false);
    } else {
      onHolding(cluster, node, {job.attempt(), Phase::kNeverArrived});
    }
  }
  refresh(cluster, node);
}

}  // namespace

void onHostMessage(Cluster& cluster, const std::string& host, const Upward& message) {
  if (const auto* inventory = std::get_if<Inventory>(&message)) {
    onInventory(cluster, host, *inventory);
    return;
  }
  const std::vector<Node*> nodes = cluster.nodesOf(host);
  const auto* registration = std::get_if<Registration>(&message);
  if (nodes.empty()) {
    if (registration != nullptr && (registration->offering.isPerNuma || registration->offering.isLogin)) {
      const std::string cause = fmt::format(
          "it serves no vnodes until it is a node; give it the line NodeName={0}, or run qmgr -c 'create node {0}'",
          host);
      cluster.actions.warnings.push_back(fmt::format("{} is refused: {}", host, cause));
      cluster.actions.messages.emplace_back(host, Objection{cause});
    }
    return;
  }
  if (registration != nullptr) {
    noteOffering(cluster, host, *registration);
    std::ranges::for_each(registration->holdings, [&](const Holding& each) { endIfHomeless(cluster, nodes, each); });
  } else if (const auto* holding = std::get_if<Holding>(&message)) {
    endIfHomeless(cluster, nodes, *holding);
  }
  std::ranges::for_each(nodes, [&](Node* node) { onNodeMessage(cluster, *node, message); });
  if (registration != nullptr && registration->inventory) {
    onInventory(cluster, host, *registration->inventory);
  } else if (registration != nullptr || (!nodes[0]->refusal.empty() && std::holds_alternative<Vitals>(message))) {
    reviewHost(cluster, host);
  }
}

void onNodeMessage(Cluster& cluster, Node& node, const Upward& message) {
  std::visit(Overloaded{[&](const Registration& registration) { onRegistration(cluster, node, registration); },
                        [&](const Holding& holding) {
                          if (node.isConnected && isOn(node, holding)) {
                            onHolding(cluster, node, holding);
                          }
                        },
                        [&](const Health& health) {
                          closeNode(cluster, node, NodeRecord::Closer::kHealthCheck, health.problem);
                        },
                        [&](const Vitals& vitals) { noteVitals(cluster, node, vitals); }, [](const auto&) {}},
             message);
}

}  // namespace berth::controller
