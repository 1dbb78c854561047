// Builds the cluster from its records and its configuration: at the start, and when the configuration changes.
#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/core.hpp"
#include "daemons/controller/core/eligibility.hpp"
#include "daemons/controller/core/lifecycle.hpp"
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

void buildNodes(Cluster& cluster) {
  std::map<std::string, std::string> records = cluster.records.loadFacts(kNodeFacts);
  std::vector<Node> nodes;
  nodes.reserve(cluster.config->nodes.size());
  auto known = cluster.nodes.begin();
  for (const NodeConfig& config : cluster.config->nodes) {
    known = std::find_if(known, cluster.nodes.end(),
                         [&](const Node& node) { return !isNaturallyBefore(node.record.name, config.name); });
    const bool isKnown = known != cluster.nodes.end() && known->record.name == config.name;
    nodes.push_back(isKnown ? std::move(*known++) : loadNode(cluster, config.name, records[config.name]));
    nodes.back().shares.clear();
  }
  cluster.nodes = std::move(nodes);
  for (Node& node : cluster.nodes) {
    if (!node.isConnected && node.lostAt == 0) {
      onDisconnected(cluster, node, cluster.now.steady);
    }
    refresh(cluster, node);
  }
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
    for (size_t i = 0; job.run && i < job.run->shares.size(); ++i) {
      const Share& share = job.run->shares[i];
      if (Node* node = cluster.findNode(share.node); node != nullptr && !share.isReleased) {
        node->shares[id] = i;
      } else if (!share.isReleased) {
        homeless.emplace_back(id, i);
      }
    }
  }
  return homeless;
}

void adopt(Cluster& cluster, Config config) {
  cluster.scheduler.reset();
  cluster.config = std::make_unique<Config>(std::move(config));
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
  adopt(*cluster, std::move(config));
  for (const auto& [id, job] : cluster->jobs) {
    if (!job.request->isBatch) {
      setOwner(*cluster, id, 0);
    }
  }
  return cluster;
}

void reconfigure(Cluster& cluster, Config config) {
  for (const Node& node : cluster.nodes) {
    if (!node.shares.empty() &&
        !std::ranges::binary_search(config.nodes, node.record.name, isNaturallyBefore, &NodeConfig::name)) {
      throw Error("{} still has jobs; drain it, or set it down, before you take it out", node.record.name);
    }
  }
  saveUsage(cluster);
  adopt(cluster, std::move(config));
}

}  // namespace berth::controller
