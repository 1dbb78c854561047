#include "daemons/controller/core/membership.hpp"

#include <algorithm>
#include <set>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/codec.hpp"
#include "daemons/model/config_options.hpp"
#include "daemons/model/host_list.hpp"

namespace berth {

BERTH_CODEC(controller::MachineRecord);
BERTH_CODEC(controller::MemberEntry);

}  // namespace berth

namespace berth::controller {
namespace {

using Presence = MemberEntry::Presence;

// With the options of `line`, but its own name and place.
void takeOptions(NodeConfig& vnode, NodeConfig line) {
  for (std::string& feature : vnode.features) {
    if (!std::ranges::contains(line.features, feature)) {
      line.features.push_back(std::move(feature));
    }
  }
  line.name = std::move(vnode.name);
  line.vnode = std::move(vnode.vnode);
  vnode = std::move(line);
}

class Layout {
 public:
  Layout(const Membership& members, const Config& configured, Words& warnings)
      : members_(members), configured_(configured), warnings_(warnings), config_(configured) {}

  Config run() {
    std::vector<NodeConfig> lines = std::exchange(config_.nodes, {});
    for (const auto& [name, entry] : members_.entries) {
      if (entry.presence == Presence::kCreated && configured_.findNode(name) == nullptr) {
        lines.push_back(withDefaults<NodeConfig>());
        lines.back().name = name;
      }
    }
    std::ranges::for_each(lines, [&](NodeConfig& line) { addHost(std::move(line)); });
    mergeVnodes();
    std::ranges::for_each(config_.partitions, [&](PartitionConfig& partition) { fill(partition); });
    addMachinePartitions();
    for (Reservation& reservation : config_.reservations) {
      reservation.nodes = toUpper(reservation.nodes) == "ALL" ? reservation.nodes : translate(reservation.nodes);
    }
    // For both, no nodes would mean any.
    std::erase_if(config_.reservations, [&](const Reservation& reservation) {
      return reservation.nodes.empty() &&
             !std::ranges::find(configured_.reservations, reservation.name, &Reservation::name)->nodes.empty();
    });
    config_.licenses.clear();
    for (const LicenseConfig& license : configured_.licenses) {
      if (std::string nodes = translate(license.nodes); license.nodes.empty() || !nodes.empty()) {
        config_.licenses.push_back({license.name, license.count, std::move(nodes)});
      }
    }
    return std::move(config_);
  }

 private:
  void applySettings(NodeConfig& node) const {
    for (const std::string& setting : members_.of(node.name).settings) {
      applyNodeSetting(node, setting);
    }
  }

  void addHost(NodeConfig line) {
    const MemberEntry& entry = members_.of(line.name);
    applySettings(line);
    if (entry.presence == Presence::kDeleted) {
      return;
    }
    if (const auto machine = members_.machines.find(entry.machine); machine != members_.machines.end()) {
      if (machines_.insert(entry.machine).second) {
        addVnodes(vnodesOf(machine->second.inventory, machine->second.isPerNuma),
                  {.features = line.features, .weight = line.weight}, {});
      }
      config_.logins.push_back(std::move(line));
    } else if (entry.isSplit) {
      addVnodes(vnodesOf(line.name, entry.hardware, entry.offering.segments), line, entry.hardware);
    } else {
      config_.nodes.push_back(std::move(line));
    }
  }

  // What the host's line claims is divided as its hardware is.
  void addVnodes(std::vector<NodeConfig> vnodes, const NodeConfig& line, const Hardware& whole) {
    const auto partOf = [](uint64_t claimed, uint64_t part, uint64_t all) {
      return claimed == 0 ? 0 : std::max<uint64_t>(claimed * part / std::max<uint64_t>(all, 1), 1);
    };
    for (NodeConfig& node : vnodes) {
      const Hardware found = node.vnode->found;
      const bool isFirst = node.vnode->segment == 0U;
      takeOptions(node, line);
      node.hardware = {.cpus = partOf(line.hardware.cpus, found.cpus, whole.cpus),
                       .memory = partOf(line.hardware.memory, found.memory, whole.memory),
                       .gres = isFirst ? line.hardware.gres : std::vector<Gres>()};
      vnodes_.push_back(std::move(node));
    }
  }

  // A vnode may have a line of its own, but not the name of a host.
  void mergeVnodes() {
    for (NodeConfig& node : vnodes_) {
      if (members_.of(node.name).hardware.cpus > 0) {
        warnings_.push_back(fmt::format("the vnode {} is left out, since a host has that name", node.name));
        continue;
      }
      if (const NodeConfig* line = configured_.findNode(node.name)) {
        takeOptions(node, *line);
      }
      applySettings(node);
      config_.nodes.push_back(std::move(node));
    }
    const auto isBefore = [](const NodeConfig& a, const NodeConfig& b) {
      return a.name == b.name ? a.vnode && !b.vnode : isNaturallyBefore(a.name, b.name);
    };
    if (!std::ranges::is_sorted(config_.nodes, isBefore)) {
      std::ranges::sort(config_.nodes, isBefore);
    }
    config_.nodes.erase(std::ranges::unique(config_.nodes, {}, &NodeConfig::name).begin(), config_.nodes.end());
    std::set<std::string> idle;
    for (const NodeConfig& node : config_.nodes) {
      if (isOfOtherMode(node)) {
        idle.insert(node.name);
      }
    }
    std::erase_if(config_.nodes, [&](const NodeConfig& node) { return idle.contains(node.name); });
  }

  // A line for a NUMA node of what is whole, or for the whole of a compute node that is split.
  [[nodiscard]] bool isOfOtherMode(const NodeConfig& node) const {
    if (node.vnode || members_.of(node.name).hardware.cpus > 0) {
      return false;
    }
    const size_t mark = node.name.rfind('_');
    const uint64_t segment =
        mark == std::string::npos ? UINT64_MAX : parseNumber(node.name.substr(mark + 1)).value_or(UINT64_MAX);
    const NodeConfig* whole = segment == UINT64_MAX ? nullptr : config_.findNode(node.name.substr(0, mark));
    const NodeConfig* part = config_.findNode(nameOfSegment(node.name, 0));
    return (part != nullptr && part->isInMachine() && part->vnode->host == node.name) ||
           (whole != nullptr && (whole->isInMachine() || segment < members_.of(whole->name).offering.segments.size()));
  }

  [[nodiscard]] std::vector<size_t> nodesIn(const Words& names) const {
    std::vector<size_t> found;
    for (const std::string& name : names) {
      if (members_.of(name).presence != Presence::kDeleted || config_.findNode(name) != nullptr) {
        found.append_range(config_.nodesFor(name));
      }
    }
    return found;
  }

  [[nodiscard]] std::string translate(const std::string& list) const {
    return config_.listOf(nodesIn(expandHosts(list)));
  }

  // No job can span a machine and anything else, so no partition does.
  void fill(PartitionConfig& partition) {
    const Words names = partition.hasAllNodes ? Words() : expandHosts(partition.nodes);
    std::vector<size_t> nodes = nodesIn(names);
    std::set<std::string> named;
    std::ranges::transform(names, std::inserter(named, named.end()),
                           [&](const std::string& name) { return members_.of(name).machine; });
    for (size_t i = 0; i < config_.nodes.size(); ++i) {
      const NodeConfig& node = config_.nodes[i];
      if (partition.hasAllNodes || (node.isInMachine() && named.contains(node.vnode->machine))) {
        nodes.push_back(i);
      }
    }
    std::set<std::string> machines;  // "" for the ordinary hosts
    for (const size_t index : nodes) {
      if (const NodeConfig& node = config_.nodes[index]; node.vnode || members_.of(node.name).isOrdinary()) {
        machines.insert(node.vnode ? node.vnode->machine : "");
      }
    }
    partition.machine = machines.empty() ? "" : *machines.begin();
    used_.insert(partition.machine);
    std::erase_if(nodes, [&](size_t index) {
      return config_.nodes[index].isInMachine() && config_.nodes[index].vnode->machine != partition.machine;
    });
    if (machines.size() > 1) {
      warnings_.push_back(fmt::format("partition {} has other nodes, so the vnodes of {} are left out of it",
                                      partition.name, *machines.rbegin()));
    }
    partition.nodes = config_.listOf(std::move(nodes));
  }

  void addMachinePartitions() {
    for (const NodeConfig& login : config_.logins) {
      const std::string& machine = members_.of(login.name).machine;
      if (!used_.contains(machine) && !std::ranges::contains(config_.partitions, machine, &PartitionConfig::name)) {
        auto partition = withDefaults<PartitionConfig>();
        partition.name = machine;
        partition.nodes = login.name;
        partition.isDefault = config_.partitions.empty();
        partition.preemptMode = config_.settings.preemptMode;
        fill(partition);
        config_.partitions.push_back(std::move(partition));
      }
    }
  }

  const Membership& members_;
  const Config& configured_;
  Words& warnings_;
  Config config_;
  std::vector<NodeConfig> vnodes_;
  std::set<std::string> machines_;  // whose vnodes are made
  std::set<std::string> used_;      // that have a partition
};

}  // namespace

const MemberEntry& Membership::of(const std::string& name) const {
  static const MemberEntry blank;
  const auto found = entries.find(name);
  return found == entries.end() ? blank : found->second;
}

Config Membership::layOut(const Config& configured, Words& warnings) const {
  const bool isAsConfigured =
      machines.empty() && std::ranges::all_of(entries, [](const auto& item) {
        const MemberEntry& entry = item.second;
        return entry.presence == Presence::kAsConfigured && entry.settings.empty() && !entry.isSplit;
      });
  const bool mayHaveParts =
      std::ranges::any_of(configured.nodes, [](const NodeConfig& node) { return node.name.ends_with("_0"); });
  return isAsConfigured && !mayHaveParts ? configured : Layout(*this, configured, warnings).run();
}

void applyNodeSetting(NodeConfig& node, const std::string& setting) {
  const auto [key, value, _] = Assignment::of(setting);
  if (key != "Features+" && key != "Features-") {
    assignOption(node, key, value);
    return;
  }
  for (const std::string& feature : split(value, ',')) {
    std::erase(node.features, feature);
    if (key.ends_with('+')) {
      node.features.push_back(feature);
    }
  }
}

}  // namespace berth::controller
