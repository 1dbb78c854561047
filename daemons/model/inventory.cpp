#include "daemons/model/inventory.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/host_list.hpp"

namespace berth {
namespace {

// Fit for a constraint, a select statement and berth.conf.
std::string asWord(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  return text.substr(0, 80);
}

// All of a vnode but where it is. The accelerators go with the first segment.
NodeConfig patternOf(const NodeKind& kind, std::optional<uint32_t> only, Words features) {
  uint64_t kilobytes = 0;
  Hardware found{.sockets = 1, .threadsPerCore = 1};
  if (only) {
    features.push_back(fmt::format("PBScrayseg={}", *only));
  }
  for (size_t i = only.value_or(0); i < kind.segments.size() && i == only.value_or(i); ++i) {
    found.cpus = found.coresPerSocket += kind.segments[i].cpus;
    ++found.numaNodes;
    kilobytes += kind.segments[i].kilobytes;
    for (const std::string& label : kind.segments[i].labels) {
      if (std::string feature = "PBScraylabel_" + asWord(label); !std::ranges::contains(features, feature)) {
        features.push_back(std::move(feature));
      }
    }
  }
  found.memory = kilobytes >> 10;
  for (const Gres& gres : only.value_or(0) == 0 ? kind.accelerators : std::vector<Gres>()) {
    found.gres.push_back({asWord(gres.name), toLower(asWord(gres.type)), std::min(gres.count, kCountLimit)});
  }
  return {.features = std::move(features), .vnode = Vnode{.segment = only, .found = std::move(found)}};
}

}  // namespace

bool Inventory::isSound() const {
  return nodes.size() <= kHostLimit && protocol.size() <= 20 &&
         std::ranges::all_of(
             nodes, [&](const ComputeNode& node) { return node.kind < kinds.size() && node.outage.size() <= 200; });
}

void Inventory::check() const {
  requirePlainName(machine);
  std::vector<uint64_t> ids;
  size_t vnodes = 0;
  for (const ComputeNode& node : nodes) {
    ids.push_back(node.id);
    vnodes += std::max<size_t>(kinds.at(node.kind).segments.size(), 1);
  }
  std::ranges::sort(ids);
  if (const auto twice = std::ranges::adjacent_find(ids); twice != ids.end()) {
    throw Error("it lists node {} twice", *twice);
  }
  if (vnodes > kHostLimit || !isSound() || !std::ranges::all_of(kinds, [](const NodeKind& kind) {
        return kind.isSound() && std::ranges::all_of(kind.segments, &Segment::isSound);
      })) {
    throw Error("it is over the limit of {} NUMA nodes in all or {} in a node, or a size in it is out of range",
                kHostLimit, NodeKind::kSegmentLimit);
  }
}

void InventoryBuilder::add(uint64_t id, const NodeKind& kind, std::string outage) {
  std::vector<NodeKind>& kinds = inventory_.kinds;
  uint32_t number = inventory_.nodes.empty() ? 0 : inventory_.nodes.back().kind;
  if (kinds.empty() || kinds[number] != kind) {
    const auto [entry, isNew] = numbers_.try_emplace(encode(kind), static_cast<uint32_t>(kinds.size()));
    number = entry->second;
    if (isNew) {
      kinds.push_back(kind);
    }
  }
  inventory_.nodes.push_back({id, number, std::move(outage)});
}

std::string nameOfSegment(std::string_view host, uint64_t segment) { return fmt::format("{}_{}", host, segment); }

std::string nameOfComputeNode(std::string_view machine, uint64_t id) { return fmt::format("{}_{}", machine, id); }

std::vector<NodeConfig> vnodesOf(const Inventory& inventory, bool isPerNuma) {
  const Words features = {"vntype=cray_compute", "PBScrayhost=" + inventory.machine};
  std::vector<std::vector<NodeConfig>> patterns;
  for (const NodeKind& kind : inventory.kinds) {
    patterns.push_back({patternOf(kind, isPerNuma ? std::optional(0U) : std::nullopt, features)});
    for (uint32_t segment = 1; isPerNuma && segment < kind.segments.size(); ++segment) {
      patterns.back().push_back(patternOf(kind, segment, features));
    }
  }
  std::vector<NodeConfig> all;
  uint64_t order = 0;
  for (const ComputeNode& node : inventory.nodes) {
    ++order;
    for (const NodeConfig& pattern : patterns[node.kind]) {
      NodeConfig& config = all.emplace_back(pattern);
      Vnode& vnode = *config.vnode;
      vnode.host = nameOfComputeNode(inventory.machine, node.id);
      vnode.machine = inventory.machine;
      vnode.nodeId = node.id;
      vnode.order = order;
      vnode.outage = node.outage;
      config.name = vnode.segment ? nameOfSegment(vnode.host, *vnode.segment) : vnode.host;
    }
  }
  return all;
}

std::vector<NodeConfig> vnodesOf(const std::string& host, const Hardware& hardware,
                                 const std::vector<Segment>& segments) {
  const NodeKind kind{segments, hardware.gres};
  std::vector<NodeConfig> all;
  for (uint32_t segment = 0; segment < segments.size(); ++segment) {
    NodeConfig& config = all.emplace_back(patternOf(kind, segment, {}));
    config.name = nameOfSegment(host, segment);
    config.vnode->host = host;
    Hardware& found = config.vnode->found;
    found.threadsPerCore = std::max<uint64_t>(hardware.threadsPerCore, 1);
    found.sockets = std::max<uint64_t>(hardware.sockets / segments.size(), 1);
    found.coresPerSocket = found.cpus / found.threadsPerCore / found.sockets;
  }
  return all;
}

std::string nodeLine(const std::string& name, const Hardware& hardware, const Words& features) {
  return fmt::format("NodeName={} CPUs={} RealMemory={}{}{}{}", name, hardware.cpus, hardware.memory,
                     hardware.sockets > 1 || hardware.threadsPerCore > 1
                         ? fmt::format(" Sockets={} CoresPerSocket={} ThreadsPerCore={}", hardware.sockets,
                                       hardware.coresPerSocket, hardware.threadsPerCore)
                         : "",
                     hardware.gres.empty() ? "" : " Gres=" + formatGres(hardware.gres),
                     features.empty() ? "" : " Features=" + join(features, ","));
}

}  // namespace berth
