#include "daemons/controller/core/nodes.hpp"

#include <algorithm>
#include <array>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/core.hpp"
#include "daemons/controller/core/lifecycle.hpp"
#include "daemons/controller/core/machines.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::controller {
namespace {

using Closer = NodeRecord::Closer;

constexpr size_t kReasonLimit = 1000;

uint64_t gpusIn(const Hardware& hardware) {
  return Resources::numbered(0, 0, hardware.gres).count({std::string(kGpu)});
}

Hardware combine(Hardware claimed, const Hardware& found) {
  if (claimed.cpus == 0 || (claimed.cpus == found.cpus && claimed.sockets + claimed.coresPerSocket == 0)) {
    claimed = {found.cpus,     found.sockets, found.coresPerSocket, found.threadsPerCore,
               claimed.memory, claimed.gres,  found.numaNodes};
  }
  claimed.memory = claimed.memory == 0 ? found.memory : claimed.memory;
  claimed.threadsPerCore = std::max<uint64_t>(claimed.threadsPerCore, 1);
  claimed.coresPerSocket = std::max<uint64_t>(claimed.coresPerSocket, 1);
  claimed.sockets =
      claimed.sockets == 0 ? claimed.cpus / claimed.coresPerSocket / claimed.threadsPerCore : claimed.sockets;
  if (gpusIn(claimed) == 0) {
    std::ranges::copy(found.gres, std::back_inserter(claimed.gres));
  }
  return claimed;
}

std::string shortfall(const Hardware& claimed, const Hardware& found) {
  for (const auto& [what, wanted, present] : {std::tuple("CPUs", claimed.cpus, found.cpus),
                                              {"RealMemory", claimed.memory, found.memory},
                                              {"gres/gpu", gpusIn(claimed), gpusIn(found)}}) {
    if (found.cpus > 0 && present < wanted) {
      return fmt::format("Low {}: it has {}, and berth.conf says {}", what, present, wanted);
    }
  }
  return "";
}

void setClosure(Cluster& cluster, Node& node, Closer closer, const std::string& reason, const std::string& user) {
  NodeRecord& record = node.record;
  record.closedBy = closer;
  record.isDown = record.isDown && closer != Closer::kNobody;
  record.reason = reason.substr(0, kReasonLimit);
  record.reasonUser = user;
  record.reasonTime = closer == Closer::kNobody ? 0 : cluster.now.wall;
  saveNode(cluster, node);
}

// For a cause that comes and goes by itself.
void follow(Cluster& cluster, Node& node, Closer closer, const std::string& problem) {
  const Closer present = node.record.closedBy;
  if (problem.empty() && present == closer) {
    cluster.actions.events.push_back(fmt::format("{} is back in service", node.record.name));
    setClosure(cluster, node, Closer::kNobody, "", "");
  } else if (!problem.empty() &&
             (present == Closer::kNobody || present > closer || (present == closer && problem != node.record.reason))) {
    cluster.actions.warnings.push_back(fmt::format("{} is drained: {}", node.record.name, problem));
    setClosure(cluster, node, closer, problem, "berth");
  }
}

}  // namespace

void saveNode(Cluster& cluster, const Node& node) {
  cluster.records.saveFact(kNodeFacts, node.record.name, encode(node.record));
}

void refresh(Cluster& cluster, Node& node) {
  const Hardware& found = node.record.detected;
  const Box<Vnode>& vnode = node.config->vnode;
  node.hardware = combine(node.config->hardware, found);
  std::string problem = cluster.settings().trustsNodeLines || node.isLogin ? "" : shortfall(node.hardware, found);
  if (node.config->isInMachine()) {
    const MachineService& machine = cluster.machineServices[vnode->machine];
    node.isConnected = machine.isConnected;
    node.isLost = machine.isLost;
    node.busyReason = machine.isConnected && !machine.takesJobs ? "no login host of its machine takes jobs" : "";
  } else if (!node.isLogin && (!node.inventoryProblem.empty() || !node.refusal.empty()) &&
             cluster.members.of(node.host()).offering.isLogin) {
    problem = "it is a login host, and has no inventory yet: " + node.inventoryProblem + node.refusal;
  }
  follow(cluster, node, Closer::kHardware, problem);
  if (node.isLogin) {
    followLogins(cluster);
    return;
  }
  const bool isInService = node.isInService() && (!vnode || vnode->outage.empty());
  const sched::Service service = node.whyBusy().empty() ? sched::Service::kOpen : sched::Service::kBusy;
  cluster.scheduler->setHost(cluster.indexOf(node), isInService ? service : sched::Service::kClosed, node.hardware);
}

void noteVitals(Cluster& cluster, Node& node, const Vitals& vitals) {
  const NodeConfig& config = *node.config;
  const bool wasBusy = !node.busyReason.empty();
  const double load = static_cast<double>(vitals.loadPercent) / 100;
  const bool isEasing = wasBusy && config.idealLoad > 0;
  node.vitals = vitals;
  node.busyReason.clear();
  if (config.maxLoad > 0 && load > (isEasing ? config.idealLoad : config.maxLoad)) {
    node.busyReason = fmt::format("its load, {:.2f}, is above its {}", load, isEasing ? "IdealLoad" : "MaxLoad");
  } else if (vitals.freeMemory < config.minFreeMemory) {
    node.busyReason = fmt::format("its free memory, {}, is below its MinFreeMemory", formatMemory(vitals.freeMemory));
  }
  if (wasBusy == node.busyReason.empty()) {
    cluster.actions.events.push_back(wasBusy ? node.record.name + " is no longer busy"
                                             : fmt::format("{} is busy: {}", node.record.name, node.busyReason));
    refresh(cluster, node);
  }
}

void holdForPatching(Cluster& cluster, const std::string& host, bool holds) {
  for (Node* node : cluster.nodesOf(host)) {
    if (std::exchange(node->isBeingPatched, holds) != holds) {
      refresh(cluster, *node);
    }
  }
}

void noteRefusal(Cluster& cluster, const std::string& host, const std::string& cause, bool shutsOut) {
  const std::vector<Node*> nodes = cluster.nodesOf(host);
  if (!nodes.empty() && nodes[0]->refusal != cause && !cause.empty()) {
    cluster.actions.warnings.push_back(fmt::format("{} is refused: {}", host, cause));
    cluster.actions.messages.emplace_back(host, Objection{cause});
  }
  for (Node* node : nodes) {
    node->refusal = cause;
    node->isShutOut = shutsOut && !cause.empty();
    refresh(cluster, *node);
  }
}

void closeNode(Cluster& cluster, Node& node, Closer closer, const std::string& reason) {
  follow(cluster, node, closer, reason);
  refresh(cluster, node);
}

void loseJobsOn(Cluster& cluster, Node& node, const std::string& why) {
  while (!node.shares.empty()) {
    const auto [id, share] = *node.shares.begin();
    Job& job = cluster.jobs.at(id);
    if (node.isConnected && job.run->login.empty()) {
      node.strays.insert(job.attempt());
    }
    loseShare(cluster, job, share, why);
  }
}

void onDisconnected(Cluster& cluster, Node& node, double lastHeard) {
  node.isConnected = false;
  node.lostAt = lastHeard + static_cast<double>(cluster.settings().nodeTimeout);
  cluster.nodeAlarms.emplace(node.lostAt, node.record.name);
  // They were meant for the link that is gone.
  std::erase_if(cluster.actions.orders, [&](const auto& order) { return order.first == node.host(); });
  refresh(cluster, node);
}

void onHostDisconnected(Cluster& cluster, const std::string& host, double lastHeard) {
  for (Node* node : cluster.nodesOf(host)) {
    if (node->isConnected) {
      onDisconnected(cluster, *node, lastHeard);
    }
  }
}

void checkSilence(Cluster& cluster, const std::string& name) {
  Node* node = cluster.findNodeOrLogin(name);
  if (node != nullptr && !node->isConnected && !node->isLost && node->lostAt <= cluster.now.steady) {
    node->isLost = true;
    cluster.actions.warnings.push_back(
        fmt::format("{} is down: it has not answered for {} s", name, cluster.settings().nodeTimeout));
    loseJobsOn(cluster, *node, "the node stopped answering");
    followLogins(cluster);
  }
}

Done changeNodes(Cluster& cluster, const Caller& caller, const ChangeNodes& change) {
  using Action = ChangeNodes::Action;
  constexpr std::array kDeeds = {"give a reason to", "drain", "take down", "resume"};
  if (change.action > Action::kResume || (change.action != Action::kResume && trim(change.reason).empty())) {
    throw Error("You must specify a reason when DOWNING or DRAINING a node. Request denied");
  }
  std::vector<Node*> nodes;
  for (const std::string& name : change.nodes) {
    Node* itself = cluster.findNodeOrLogin(name);
    const std::vector<Node*> named = itself != nullptr ? std::vector{itself} : cluster.nodesOf(Vnode{name});
    if (named.empty()) {
      throw Error("Invalid node name specified: {:.80}", printable(name));
    }
    if (change.action == Action::kSetReason && named[0]->record.closedBy == Closer::kNobody) {
      throw Error("{} is in service, and so has no reason; add State=DRAIN", name);
    }
    nodes.append_range(named);
  }
  authorize(cluster, caller, Role::kOperator,
            fmt::format("{} {} ({:.200})", kDeeds.at(static_cast<size_t>(change.action)), compressHosts(change.nodes),
                        change.reason));
  for (Node* named : nodes) {
    Node& node = *named;
    node.record.isDown = node.record.isDown || change.action == Action::kDown;
    if (change.action == Action::kResume) {
      setClosure(cluster, node, Closer::kNobody, "", "");
    } else {
      setClosure(cluster, node, Closer::kAdmin, change.reason, caller.user.name);
    }
    if (change.action == Action::kDown) {
      loseJobsOn(cluster, node, "the node was set down");
    }
    refresh(cluster, node);
  }
  return {};
}

// It outlasts restarts, until the state is again that of the configuration.
Done changePartition(Cluster& cluster, const Caller& caller, const ChangePartition& change) {
  PartitionConfig* partition = cluster.findPartition(change.name);
  if (partition == nullptr || change.state > PartitionState::kInactive) {
    throw Error("Invalid partition name specified: {:.80}", printable(change.name));
  }
  authorize(cluster, caller, Role::kOperator, fmt::format("set partition {} {}", change.name, nameOf(change.state)));
  partition->state = change.state;
  cluster.records.saveFact(
      kPartitionFacts, change.name,
      change.state == cluster.configuredStates.at(change.name) ? "" : std::to_string(static_cast<int>(change.state)));
  cluster.scheduler->reconsider();
  return {};
}

}  // namespace berth::controller
