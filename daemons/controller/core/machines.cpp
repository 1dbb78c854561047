#include "daemons/controller/core/machines.hpp"

#include <algorithm>
#include <unordered_map>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/hosts.hpp"
#include "daemons/controller/core/nodes.hpp"

namespace berth::controller {
namespace {

std::string versionOf(const MemberEntry& entry) {
  return fmt::format("Berth {} with BASIL {}", entry.offering.version, entry.protocol);
}

// Empty if it agrees.
std::string disagreement(const MemberEntry& entry, const MachineRecord& machine) {
  if (entry.wantsPerNuma() != machine.isPerNuma) {
    return fmt::format("its vnode_per_numa_node is {}, and that of {} is {}", entry.wantsPerNuma(), entry.machine,
                       machine.isPerNuma);
  }
  return versionOf(entry) == machine.version ? ""
                                             : fmt::format("it has {}, and the other hosts of {} have {}",
                                                           versionOf(entry), entry.machine, machine.version);
}

// A node that ALPS no longer lists, or no longer describes, keeps its vnodes. So does one that has a job.
Inventory merged(Cluster& cluster, const Inventory& old, const Inventory& fresh) {
  std::unordered_map<uint64_t, const NodeKind*> known;
  for (const ComputeNode& node : old.nodes) {
    known[node.id] = &old.kinds[node.kind];
  }
  Inventory whole{fresh.machine, fresh.protocol};
  InventoryBuilder builder(whole);
  for (const ComputeNode& node : fresh.nodes) {
    const NodeKind& kind = fresh.kinds[node.kind];
    const auto before = known.extract(node.id);
    const auto hasJob = [&] {
      return std::ranges::any_of(cluster.nodesOf(Vnode{nameOfComputeNode(fresh.machine, node.id)}),
                                 [](const Node* part) { return !part->shares.empty(); });
    };
    const bool staysAsItWas = before && (kind.segments.empty() || (kind != *before.mapped() && hasJob()));
    builder.add(node.id, staysAsItWas ? *before.mapped() : kind, printable(node.outage));
  }
  for (const ComputeNode& node : old.nodes) {
    if (known.contains(node.id)) {
      builder.add(node.id, old.kinds[node.kind], "the inventory no longer lists it");
    }
  }
  whole.check();
  return whole;
}

void takeInventory(Cluster& cluster, MachineRecord& machine, const Inventory& fresh) {
  const Inventory old = std::exchange(machine.inventory, merged(cluster, machine.inventory, fresh));
  const std::vector<ComputeNode>& nodes = machine.inventory.nodes;
  const auto isAlike = [](const ComputeNode& a, const ComputeNode& b) { return a.id == b.id && a.kind == b.kind; };
  cluster.needsLayout |= old.kinds != machine.inventory.kinds || !std::ranges::equal(old.nodes, nodes, isAlike);
  for (size_t i = 0; i < nodes.size() && !cluster.needsLayout; ++i) {
    if (nodes[i].outage == old.nodes[i].outage) {
      continue;
    }
    const std::string name = nameOfComputeNode(fresh.machine, nodes[i].id);
    cluster.actions.events.push_back(nodes[i].outage.empty() ? name + " is up" : name + " is down: " + nodes[i].outage);
    for (const size_t index : cluster.config->nodesFor(name)) {
      if (NodeConfig& config = cluster.config->nodes[index]; config.isInMachine()) {
        config.vnode->outage = nodes[i].outage;
        refresh(cluster, cluster.nodes[index]);
      }
    }
  }
  if (cluster.needsLayout || old.nodes != nodes || old.protocol != fresh.protocol) {
    saveMachine(cluster, fresh.machine);
  }
}

// An attempt that is over never runs again, so this cannot take the claim of one that is starting.
void releaseLeftovers(Cluster& cluster, const std::string& host, const std::vector<Claim>& claims) {
  ReleaseClaims leftovers;
  for (const Claim& claim : claims) {
    if (const Job* job = cluster.findJob(claim.attempt.job);
        job == nullptr || job->attempt() != claim.attempt || !job->holdsNodes()) {
      leftovers.ids.push_back(claim.id);
    }
  }
  if (!leftovers.ids.empty()) {
    cluster.actions.messages.emplace_back(host, std::move(leftovers));
  }
}

bool serves(const Cluster& cluster, const Node& login, const std::string& machine) {
  return cluster.members.of(login.record.name).machine == machine && !login.isShutOut;
}

}  // namespace

void saveMachine(Cluster& cluster, const std::string& name) {
  const auto found = cluster.members.machines.find(name);
  cluster.records.saveFact(kMachineFacts, name, found == cluster.members.machines.end() ? "" : encode(found->second));
}

void forgetUnservedMachines(Cluster& cluster) {
  auto& machines = cluster.members.machines;
  for (auto next = machines.begin(); next != machines.end();) {
    const std::string name = next++->first;
    if (std::ranges::none_of(cluster.members.entries, [&](const auto& item) { return item.second.machine == name; })) {
      machines.erase(name);
      saveMachine(cluster, name);
    }
  }
}

void onInventory(Cluster& cluster, const std::string& host, const Inventory& inventory) {
  releaseLeftovers(cluster, host, inventory.claims);
  if (cluster.findHost(host) == nullptr || !cluster.members.of(host).offering.isLogin) {
    return;
  }
  std::string problem = printable(inventory.problem.substr(0, 300));
  try {
    if (problem.empty()) {
      inventory.check();
      MemberEntry entry = cluster.members.of(host);
      entry.seenMachine = inventory.machine;
      entry.protocol = printable(inventory.protocol);
      saveEntry(cluster, host, std::move(entry));
    }
    reviewHost(cluster, host);
    if (problem.empty() && cluster.members.of(host).machine == inventory.machine &&
        !cluster.findHost(host)->isShutOut) {
      takeInventory(cluster, cluster.members.machines.at(inventory.machine), inventory);
    }
  } catch (const Error& error) {
    problem = error.what();
  }
  for (Node* node : cluster.nodesOf(host)) {
    if (std::exchange(node->inventoryProblem, problem) != problem) {
      cluster.actions.warnings.push_back(problem.empty() ? host + " has an inventory again"
                                                         : fmt::format("{} has no new inventory: {}", host, problem));
    }
    refresh(cluster, *node);
  }
}

void reviewMachine(Cluster& cluster, const std::string& host) {
  const MemberEntry& own = cluster.members.of(host);
  const auto [found, isNew] = cluster.members.machines.try_emplace(own.machine);
  MachineRecord& machine = found->second;
  Words hosts;
  bool isUpheld = false;
  bool hasJobs = false;
  for (const auto& [name, entry] : cluster.members.entries) {
    if (const Node* node = entry.machine == own.machine ? cluster.findHost(name) : nullptr) {
      hosts.push_back(name);
      isUpheld = isUpheld || (!node->isLost && disagreement(entry, machine).empty());
      hasJobs = hasJobs || !node->shares.empty();
    }
  }
  if (!isUpheld && (own.wantsPerNuma() == machine.isPerNuma || !hasJobs)) {
    cluster.needsLayout |= isNew || own.wantsPerNuma() != machine.isPerNuma;
    machine.inventory.machine = own.machine;
    machine.isPerNuma = own.wantsPerNuma();
    machine.version = versionOf(own);
    saveMachine(cluster, own.machine);
    isUpheld = true;
  }
  for (const std::string& name : hosts) {
    const std::string cause = disagreement(cluster.members.of(name), machine);
    noteRefusal(cluster, name,
                cause.empty() ? "" : cause + (isUpheld ? "" : "; a change is refused while jobs run there"), isUpheld);
  }
}

void followLogins(Cluster& cluster) {
  for (const auto& [name, machine] : cluster.members.machines) {
    MachineService service{.isLost = true, .takesJobs = chooseLogin(cluster, name) != nullptr};
    for (const auto& [host, login] : cluster.logins) {
      service.isConnected |= serves(cluster, login, name) && login.isConnected;
      service.isLost &= !serves(cluster, login, name) || login.isLost;
    }
    if (std::exchange(cluster.machineServices[name], service) == service) {
      continue;
    }
    for (Node& node : cluster.nodes) {
      if (node.config->isInMachine() && node.config->vnode->machine == name) {
        refresh(cluster, node);
      }
    }
  }
}

Node* chooseLogin(Cluster& cluster, const std::string& machine) {
  const auto burden = [](const Node& login) { return std::pair(!login.inventoryProblem.empty(), login.shares.size()); };
  Node* best = nullptr;
  for (auto& [host, login] : cluster.logins) {
    if (serves(cluster, login, machine) && login.isInService() && login.whyBusy().empty() &&
        (best == nullptr || burden(login) < burden(*best))) {
      best = &login;
    }
  }
  return best;
}

std::vector<Place> placesOf(Cluster& cluster, const Run& run) {
  std::vector<Place> places;
  for (const Share& share : run.shares) {
    if (share.tasks == 0) {
      continue;
    }
    const Vnode& vnode = *cluster.findNode(share.node)->config->vnode;
    Place& place = !places.empty() && places.back().node == vnode.nodeId ? places.back()
                                                                         : places.emplace_back(Place{vnode.nodeId});
    place.cpus += share.resources.cpus.size();
    place.segments |= vnode.segment ? uint64_t{1} << *vnode.segment : 0;
  }
  return places;
}

}  // namespace berth::controller
