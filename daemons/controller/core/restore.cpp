// Builds the cluster from its records and its configuration: at the start, and when the configuration changes.
#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/core.hpp"
#include "daemons/controller/core/eligibility.hpp"
#include "daemons/controller/core/hosts.hpp"
#include "daemons/controller/core/lifecycle.hpp"
#include "daemons/controller/core/machines.hpp"
#include "daemons/controller/core/nodes.hpp"
#include "daemons/controller/core/parties.hpp"
#include "daemons/controller/core/queue.hpp"
#include "daemons/controller/core/reservations.hpp"
#include "daemons/controller/core/waiters.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::controller {
namespace {

Node loadNode(Cluster& cluster, const std::string& name, const std::string& record) {
  Node node;
  try {
    node.record = decode<NodeRecord>(record);
  } catch (const Error&) {
    cluster.actions.warnings.push_back(fmt::format("the record of node {} is damaged, and starts afresh", name));
  }
  node.record.name = name;
  return node;
}

// Keeps what is known of each node from one layout to the next.
class NodeMover {
 public:
  explicit NodeMover(Cluster& cluster) : cluster_(cluster), records_(cluster.records.loadFacts(kNodeFacts)) {
    for (Node& node : cluster.nodes) {
      leave(node);
    }
    for (auto& [name, login] : cluster.logins) {
      leave(login);
    }
  }

  Node take(const NodeConfig& config, bool isLogin) {
    const auto found = old_.find(config.name);
    const bool isKnown = found != old_.end() && found->second->config->isInMachine() == config.isInMachine() &&
                         !found->second->config->vnode == !config.vnode;
    const auto record = isKnown ? records_.end() : records_.find(config.name);
    Node node = isKnown ? std::move(*found->second)
                        : loadNode(cluster_, config.name, record == records_.end() ? "" : record->second);
    node.config = &config;
    node.isLogin = isLogin;
    node.shares.clear();
    if (config.vnode) {
      node.record.detected = config.vnode->found;
      node.record.incarnation = config.isInMachine() ? config.vnode->machine : node.record.incarnation;
    }
    if (!isKnown) {
      inheritClosure(node);
    }
    auto& messages = cluster_.actions.messages;
    if (!isKnown && !config.isInMachine() && cluster_.hasBegun &&
        (messages.empty() || messages.back().first != node.host())) {
      messages.emplace_back(node.host(), Recall());
    }
    return node;
  }

 private:
  static bool isClosedByHand(const NodeRecord& record) {
    return record.closedBy == NodeRecord::Closer::kAdmin || record.closedBy == NodeRecord::Closer::kFault;
  }

  void leave(Node& node) {
    old_[node.config->name] = &node;
    if (!node.isLogin && cluster_.config->findNode(node.config->name) == nullptr) {
      NodeRecord& closure = closures_[node.host()];
      closure = isClosedByHand(node.record) ? node.record : closure;
    }
  }

  // A host that is drained stays so when it is split or made whole.
  void inheritClosure(Node& node) {
    const auto found = closures_.find(node.host());
    if (found == closures_.end() || (!isClosedByHand(found->second) && !isClosedByHand(node.record))) {
      return;
    }
    const auto closure = [](auto& record) {
      return std::tie(record.closedBy, record.isDown, record.reason, record.reasonUser, record.reasonTime);
    };
    closure(node.record) = closure(found->second);
    saveNode(cluster_, node);
  }

  Cluster& cluster_;
  std::map<std::string, std::string> records_;
  std::unordered_map<std::string_view, Node*> old_;
  std::unordered_map<std::string, NodeRecord> closures_;  // by the hosts that have lost a node
};

void buildNodes(Cluster& cluster) {
  NodeMover mover(cluster);
  std::vector<Node> nodes;
  nodes.reserve(cluster.config->nodes.size());
  for (const NodeConfig& config : cluster.config->nodes) {
    nodes.push_back(mover.take(config, false));
  }
  std::map<std::string, Node> logins;
  for (const NodeConfig& config : cluster.config->logins) {
    logins[config.name] = mover.take(config, true);
  }
  cluster.nodes = std::move(nodes);
  cluster.logins = std::move(logins);
  const auto bringIn = [&](Node& node) {
    if (!node.isConnected && node.lostAt == 0 && !node.config->isInMachine()) {
      onDisconnected(cluster, node, cluster.now.steady);
    }
    refresh(cluster, node);
  };
  std::ranges::for_each(std::views::values(cluster.logins), bringIn);
  std::ranges::for_each(cluster.nodes, bringIn);
}

void applyPartitionStates(Cluster& cluster) {
  const std::map<std::string, std::string> chosen = cluster.records.loadFacts(kPartitionFacts);
  cluster.configuredStates.clear();
  for (PartitionConfig& partition : cluster.config->partitions) {
    cluster.configuredStates[partition.name] = partition.state;
    const auto found = chosen.find(partition.name);
    const uint64_t state = found == chosen.end() ? UINT64_MAX : parseNumber(found->second).value_or(UINT64_MAX);
    partition.state = state <= static_cast<uint64_t>(PartitionState::kInactive) ? static_cast<PartitionState>(state)
                                                                                : partition.state;
  }
}

// Returns the shares on nodes that are no longer there.
std::vector<std::pair<JobId, size_t>> takeShares(Cluster& cluster) {
  std::vector<std::pair<JobId, size_t>> homeless;
  for (const auto& [id, job] : cluster.jobs) {
    cluster.scheduler->countSubmitted(*job.request, static_cast<int64_t>(job.taskCount()));
    if (job.run) {
      cluster.scheduler->occupy(job);
    }
    const size_t before = homeless.size();
    for (size_t i = 0; job.run && i < job.run->shares.size(); ++i) {
      const Share& share = job.run->shares[i];
      Node* node = share.isReleased ? nullptr : cluster.findNode(share.node);
      if (node != nullptr) {
        node->shares[id] = i;
      } else if (!share.isReleased) {
        homeless.emplace_back(id, i);
      }
    }
    // Its shares all go together.
    if (job.run && !job.run->login.empty()) {
      if (Node* login = cluster.keeperOf(job, job.run->shares[0].node)) {
        login->shares[id] = 0;
      } else {
        homeless.emplace_back(id, 0);
      }
      homeless.resize(std::min(homeless.size(), before + 1));
    }
  }
  return homeless;
}

void adopt(Cluster& cluster, Config config) {
  cluster.scheduler.reset();
  // The nodes point into it until they are built anew.
  const std::unique_ptr<Config> old = std::exchange(cluster.config, std::make_unique<Config>(std::move(config)));
  cluster.needsLayout = false;
  applyPartitionStates(cluster);
  cluster.scheduler = std::make_unique<sched::Scheduler>(*cluster.config, cluster.now.wall);
  loadParties(cluster);
  cluster.lastJobId = std::max(cluster.lastJobId, cluster.settings().firstJobId - 1);
  buildNodes(cluster);
  loadReservations(cluster);
  for (const auto& [id, share] : takeShares(cluster)) {
    loseShare(cluster, cluster.jobs.at(id), share, "its node is no longer in the configuration");
  }
  for (const auto& [id, job] : cluster.jobs) {
    cluster.toConsider.push_back(id);
  }
  cluster.hasBegun = true;
}

}  // namespace

std::unique_ptr<Cluster> restore(Config config, Records& records, Now now, uint32_t ownUid) {
  auto cluster = std::make_unique<Cluster>(Cluster{records, ownUid, now});
  cluster->lastJobId = records.highestJobId();
  records.loadQueue([&](Job loaded) {
    if (loaded.hold == Reason::kDamaged) {
      cluster->actions.warnings.push_back(fmt::format("job {} is held, because its record is damaged", loaded.id));
    }
    addJob(*cluster, std::move(loaded));
  });
  loadMembership(*cluster);
  cluster->configured = std::make_unique<Config>(std::move(config));
  adopt(*cluster, cluster->members.layOut(*cluster->configured, cluster->actions.warnings));
  for (const auto& [id, job] : cluster->jobs) {
    if (!job.request->isBatch) {
      setOwner(*cluster, id, 0);
    }
  }
  return cluster;
}

void reconfigure(Cluster& cluster, Config config) {
  Config whole = cluster.members.layOut(config, cluster.actions.warnings);
  const auto requireKept = [&](const Node& node) {
    if (!node.shares.empty() && whole.findNode(node.record.name) == nullptr &&
        !std::ranges::contains(whole.logins, node.record.name, &NodeConfig::name)) {
      throw Error("{} still has jobs; drain it, or set it down, before you take it out", node.record.name);
    }
  };
  std::ranges::for_each(std::views::values(cluster.logins), requireKept);
  std::ranges::for_each(cluster.nodes, requireKept);
  *cluster.configured = std::move(config);
  saveUsage(cluster);
  adopt(cluster, std::move(whole));
}

void layOut(Cluster& cluster) {
  saveUsage(cluster);
  adopt(cluster, cluster.members.layOut(*cluster.configured, cluster.actions.warnings));
}

}  // namespace berth::controller
