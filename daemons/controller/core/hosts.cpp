#include "daemons/controller/core/hosts.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/core.hpp"
#include "daemons/controller/core/machines.hpp"
#include "daemons/controller/core/nodes.hpp"
#include "daemons/model/config_options.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::controller {
namespace {

using Action = ChangeMembers::Action;
using Presence = MemberEntry::Presence;

constexpr std::string_view kMemberFacts = "member";
constexpr size_t kTextLimit = 1000;

template <typename Record>
void loadAll(Cluster& cluster, std::string_view kind, std::map<std::string, Record>& all) {
  for (const auto& [name, record] : cluster.records.loadFacts(kind)) {
    try {
      all[name] = decode<Record>(record);
    } catch (const Error&) {
      cluster.actions.warnings.push_back(fmt::format("the record of {} {} is damaged, and starts afresh", kind, name));
    }
  }
}

bool hasJobs(const Node* node) { return !node->shares.empty() || !node->strays.empty(); }

// A name may be that of a host, a vnode or a machine.
Words hostsNamed(Cluster& cluster, const ChangeMembers& change) {
  std::set<std::string> hosts;
  std::set<std::string> machines;
  const auto add = [&](const NodeConfig& node) {
    if (node.isInMachine() || !cluster.members.of(node.name).machine.empty()) {
      machines.insert(node.vnode ? node.vnode->machine : cluster.members.of(node.name).machine);
    } else {
      hosts.insert(node.vnode ? node.vnode->host : node.name);
    }
  };
  if (change.isForAll) {
    std::ranges::for_each(cluster.config->nodes, add);
    std::ranges::for_each(cluster.config->logins, add);
  }
  for (const std::string& name : change.names) {
    if (const Node* node = cluster.findNode(name) != nullptr ? cluster.findNode(name) : cluster.findHost(name)) {
      add(*node->config);
    } else if (cluster.members.machines.contains(name)) {
      machines.insert(name);
    } else {
      throw Error("there is no node, host or machine {:.80}", printable(name));
    }
  }
  for (const auto& [name, login] : cluster.logins) {
    if (machines.contains(cluster.members.of(name).machine)) {
      hosts.insert(name);
    }
  }
  return {hosts.begin(), hosts.end()};
}

void requireIdle(const std::vector<Node*>& nodes, std::string_view deed) {
  if (const auto busy = std::ranges::find_if(nodes, hasJobs); busy != nodes.end()) {
    throw Error("cannot {} while jobs run on {}; drain it and wait for them, or cancel them", deed,
                (*busy)->record.name);
  }
}

void chooseMode(Cluster& cluster, const ChangeMembers& change) {
  const bool isPerNuma = change.action == Action::kPerNuma;
  const Words hosts = hostsNamed(cluster, change);
  for (const std::string& host : hosts) {
    const MemberEntry& entry = cluster.members.of(host);
    const auto machine = cluster.members.machines.find(entry.machine);
    if ((machine == cluster.members.machines.end() ? entry.isSplit : machine->second.isPerNuma) != isPerNuma) {
      requireIdle(cluster.nodesOf(host), "change the mode of the vnodes");
    }
  }
  for (const std::string& host : hosts) {
    MemberEntry entry = cluster.members.of(host);
    entry.chosenPerNuma = entry.offering.isPerNuma == isPerNuma ? std::nullopt : std::optional(isPerNuma);
    saveEntry(cluster, host, std::move(entry));
  }
  std::ranges::for_each(hosts, [&](const std::string& host) { reviewHost(cluster, host); });
}

void create(Cluster& cluster, const ChangeMembers& change) {
  for (const std::string& name : change.names) {
    requirePlainName(name);
    if (cluster.findHost(name) != nullptr || cluster.findNode(name) != nullptr) {
      throw Error("{} is there already", name);
    }
  }
  if (cluster.nodes.size() + change.names.size() > kHostLimit) {
    throw Error("a cluster has at most {} nodes", kHostLimit);
  }
  for (const std::string& name : change.names) {
    saveEntry(
        cluster, name,
        {.presence = cluster.configured->findNode(name) == nullptr ? Presence::kCreated : Presence::kAsConfigured});
  }
}

// A machine's vnode is back with the next inventory that lists it.
void remove(Cluster& cluster, const ChangeMembers& change) {
  Words hosts = change.isForAll ? hostsNamed(cluster, change) : Words();
  std::map<std::string, std::set<uint64_t>> computeNodes;
  for (const std::string& name : change.names) {
    const Node* node = cluster.findNode(name);
    if (cluster.findHost(name) != nullptr) {
      hosts.push_back(name);
    } else if (node == nullptr) {
      throw Error("there is no node {:.80}", printable(name));
    } else if (node->config->isInMachine()) {
      requireIdle(cluster.nodesOf(*node->config->vnode), "delete nodes");
      computeNodes[node->config->vnode->machine].insert(node->config->vnode->nodeId);
    } else {
      throw Error("{} is a part of {}; delete that host, or drain the vnode", name, node->config->vnode->host);
    }
  }
  std::ranges::for_each(hosts, [&](const std::string& host) { requireIdle(cluster.nodesOf(host), "delete nodes"); });
  for (const auto& [machine, ids] : computeNodes) {
    std::erase_if(cluster.members.machines.at(machine).inventory.nodes,
                  [&](const ComputeNode& node) { return ids.contains(node.id); });
    saveMachine(cluster, machine);
  }
  for (const std::string& host : hosts) {
    cluster.records.saveFact(kNodeFacts, host, "");
    saveEntry(
        cluster, host,
        {.presence = cluster.configured->findNode(host) != nullptr ? Presence::kDeleted : Presence::kAsConfigured});
  }
  forgetUnservedMachines(cluster);
  std::ranges::sort(hosts);
  for (const Node& node : cluster.nodes) {
    const Box<Vnode>& vnode = node.config->vnode;
    if (vnode && (vnode->machine.empty() ? std::ranges::binary_search(hosts, vnode->host)
                                         : !cluster.members.machines.contains(vnode->machine) ||
                                               computeNodes[vnode->machine].contains(vnode->nodeId))) {
      if (node.record.closedBy != NodeRecord::Closer::kNobody) {
        cluster.records.saveFact(kNodeFacts, node.record.name, "");
      }
      saveEntry(cluster, node.record.name, {});
    }
  }
}

// Only the last setting of a key is kept.
void keepSetting(Words& settings, const std::string& setting) {
  const std::string key = setting.substr(0, setting.find('='));
  const bool isChange = key.ends_with('+') || key.ends_with('-');
  std::erase_if(settings, [&](const std::string& old) {
    return isChange ? old == setting : old.starts_with(key) && old.find('=') <= key.size() + 1;
  });
  if (setting.size() > key.size() + 1) {
    settings.push_back(setting);
  }
}

void set(Cluster& cluster, const ChangeMembers& change) {
  for (const std::string& name : change.names) {
    MemberEntry entry = cluster.members.of(name);
    std::ranges::for_each(change.settings, [&](const std::string& setting) { keepSetting(entry.settings, setting); });
    entry.comment = printable(change.comment.value_or(entry.comment).substr(0, kTextLimit));
    saveEntry(cluster, name, std::move(entry));
  }
}

}  // namespace

void loadMembership(Cluster& cluster) {
  loadAll(cluster, kMemberFacts, cluster.members.entries);
  loadAll(cluster, kMachineFacts, cluster.members.machines);
}

void saveEntry(Cluster& cluster, const std::string& name, MemberEntry entry) {
  const std::string record = encode(entry);
  if (record != encode(cluster.members.of(name))) {
    cluster.records.saveFact(kMemberFacts, name, record);
    cluster.members.entries[name] = std::move(entry);
  }
}

void noteOffering(Cluster& cluster, const std::string& host, const Registration& registration) {
  MemberEntry entry = cluster.members.of(host);
  if (registration.offering == Offering() && entry.offering == Offering()) {
    return;
  }
  const bool wasOrdinary = entry.isOrdinary();
  cluster.needsLayout |= entry.isSplit && std::tie(entry.hardware, entry.offering.segments) !=
                                              std::tie(registration.hardware, registration.offering.segments);
  entry.offering = registration.offering;
  entry.hardware = registration.hardware;
  if (entry.chosenPerNuma == entry.offering.isPerNuma) {
    entry.chosenPerNuma.reset();
  }
  cluster.needsLayout |= entry.isOrdinary() != wasOrdinary &&
                         (!cluster.members.machines.empty() || cluster.findNode(nameOfSegment(host, 0)) != nullptr);
  saveEntry(cluster, host, std::move(entry));
}

void reviewHost(Cluster& cluster, const std::string& host) {
  MemberEntry entry = cluster.members.of(host);
  const std::vector<Node*> nodes = cluster.nodesOf(host);
  const bool wantsSplit = !entry.offering.isLogin && entry.wantsPerNuma() && !entry.offering.segments.empty();
  const std::string machine = entry.offering.isLogin ? entry.seenMachine : "";
  std::string refusal;
  if ((wantsSplit != entry.isSplit || machine != entry.machine) && std::ranges::any_of(nodes, hasJobs)) {
    refusal = fmt::format("its change of {} is refused while jobs run on it",
                          machine != entry.machine ? "AlpsClient" : "vnode_per_numa_node");
  } else if (wantsSplit != entry.isSplit || machine != entry.machine) {
    entry.isSplit = wantsSplit;
    entry.machine = machine;
    saveEntry(cluster, host, entry);
    forgetUnservedMachines(cluster);
    cluster.needsLayout = true;
  }
  if (refusal.empty() && !machine.empty()) {
    reviewMachine(cluster, host);
  } else {
    noteRefusal(cluster, host, refusal, machine != entry.machine);
  }
}

Done changeMembers(Cluster& cluster, const Caller& caller, ChangeMembers change) {
  constexpr std::array kDeeds = {"create", "delete", "set", "make one vnode of each node of",
                                 "make a vnode of each NUMA node of"};
  authorize(cluster, caller, Role::kAdmin,
            fmt::format("{} {:.1000} {:.1000}", kDeeds.at(static_cast<size_t>(change.action)),
                        change.isForAll ? "all nodes" : printable(compressHosts(change.names)),
                        printable(join(change.settings, " "))));
  for (const std::string& setting : change.settings) {
    auto node = withDefaults<NodeConfig>();
    if (setting.size() > kTextLimit || printable(setting) != setting) {
      throw Error("a setting is over the limit of {} bytes, or has control characters", kTextLimit);
    }
    applyNodeSetting(node, setting.ends_with('=') ? setting + "0" : setting);
  }
  if (cluster.needsLayout) {
    layOut(cluster);
  }
  if (change.action == Action::kCreate) {
    // A host enrols under its short name.
    for (std::string& name : change.names) {
      name.resize(cluster.configured->findNode(name) == nullptr ? std::min(name.find('.'), name.size()) : name.size());
    }
    create(cluster, change);
    set(cluster, change);
  } else if (change.action == Action::kDelete) {
    remove(cluster, change);
  } else if (change.action == Action::kSet) {
    hostsNamed(cluster, change);  // throws if a name is unknown
    set(cluster, change);
  } else {
    chooseMode(cluster, change);
  }
  cluster.needsLayout |= change.action <= Action::kDelete || !change.settings.empty();
  return {};
}

}  // namespace berth::controller
