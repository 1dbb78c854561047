#include "daemons/commands/show/node_text.hpp"

#include <algorithm>
#include <array>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::commands {
namespace {

constexpr auto kNames = std::to_array<std::pair<std::string_view, std::string_view>>({{"drng", "draining"},
                                                                                      {"drain", "drained"},
                                                                                      {"comp", "completing"},
                                                                                      {"down", "down"},
                                                                                      {"mix", "mixed"},
                                                                                      {"alloc", "allocated"},
                                                                                      {"idle", "idle"},
                                                                                      {"unk", "unknown"},
                                                                                      {"busy", "busy"},
                                                                                      {"resv", "reserved"},
                                                                                      {"maint", "maint"}});

bool isDrained(const NodeView& node) {
  return node.record.closedBy != NodeRecord::Closer::kNobody && !node.record.isDown;
}

NodeState baseStateOf(const NodeView& node) {
  if (node.isLost || node.record.isDown) {
    return NodeState::kDown;
  }
  if (node.used.cpus.empty()) {
    return node.record.incarnation.empty() ? NodeState::kUnknown : NodeState::kIdle;
  }
  return node.used.cpus.size() < node.hardware.cpus ? NodeState::kMixed : NodeState::kAllocated;
}

}  // namespace

const NodeView& findNode(const ClusterView& cluster, const std::string& name) {
  const auto found = std::ranges::lower_bound(cluster.nodes, name, isNaturallyBefore,
                                              [](const NodeView& node) { return std::string_view(node.record.name); });
  if (found == cluster.nodes.end() || found->record.name != name) {
    throw Error("Node {} not found", printable(name));
  }
  return *found;
}

std::vector<const NodeView*> nodesNamed(const ClusterView& cluster, const Words& names) {
  std::vector<const NodeView*> found;
  std::map<std::string_view, bool> isFound;
  std::ranges::for_each(names, [&](const std::string& name) { isFound[name] = false; });
  for (const std::vector<NodeView>* list : {&cluster.logins, &cluster.nodes}) {
    for (const NodeView& node : *list) {
      bool isNamed = names.empty();
      for (const std::string* name : {&node.record.name, node.vnode ? &node.vnode->host : &node.record.name}) {
        if (const auto entry = isFound.find(*name); entry != isFound.end()) {
          isNamed = entry->second = true;
        }
      }
      if (isNamed) {
        found.push_back(&node);
      }
    }
  }
  for (const auto& [name, isThere] : isFound) {
    if (!isThere) {
      throw Error("Node {} not found", printable(name));
    }
  }
  return found;
}

NodeState stateOf(const NodeView& node) {
  if (isDrained(node)) {
    return node.used.cpus.empty() ? NodeState::kDrained : NodeState::kDraining;
  }
  const NodeState base = baseStateOf(node);
  if (base == NodeState::kIdle && node.isReserved) {
    return node.isInMaintenance ? NodeState::kMaintenance : NodeState::kReserved;
  }
  if ((base == NodeState::kIdle || base == NodeState::kMixed) && !node.busyReason.empty()) {
    return NodeState::kBusy;
  }
  return node.isCompleting && base != NodeState::kDown ? NodeState::kCompleting : base;
}

bool isOutOfService(const NodeView& node) {
  return isDrained(node) || node.record.isDown || node.isLost || node.record.incarnation.empty();
}

std::string stateText(const NodeView& node, bool isLong) {
  const auto& [brief, full] = kNames.at(static_cast<size_t>(stateOf(node)));
  return std::string(isLong ? full : brief) + (node.isConnected ? "" : "*");
}

std::string stateWithFlags(const NodeView& node) {
  return toUpper(kNames.at(static_cast<size_t>(baseStateOf(node))).second) + (node.isCompleting ? "+COMPLETING" : "") +
         (isDrained(node) ? "+DRAIN" : "") + (node.busyReason.empty() ? "" : "+BUSY") +
         (node.isInMaintenance ? "+MAINTENANCE" : "") + (node.isReserved ? "+RESERVED" : "") +
         (node.isConnected ? "" : "+NOT_RESPONDING");
}

bool hasState(const NodeView& node, const std::string& name) {
  const std::string word = toLower(name);
  if (word == "drain" || word == "no_respond" || word == "all") {
    return word == "all" || (word == "drain" ? isDrained(node) : !node.isConnected);
  }
  const auto* found =
      std::ranges::find_if(kNames, [&](const auto& names) { return word == names.first || word == names.second; });
  if (found == kNames.end()) {
    throw Error(
        "'{}' is not a state of Berth's nodes: idle, mix, alloc, comp, drain, drng, drained, down, busy, resv, maint, "
        "unk or no_respond",
        printable(name));
  }
  const auto wanted = static_cast<NodeState>(found - kNames.begin());
  return wanted == stateOf(node) || wanted == baseStateOf(node);
}

std::string reasonOf(const NodeView& node) {
  if (!node.record.reason.empty()) {
    return node.record.reason;
  }
  return node.isLost ? "Not responding" : node.busyReason;
}

std::string loadText(const NodeView& node) {
  return fmt::format("{}.{:02}", node.vitals.loadPercent / 100, node.vitals.loadPercent % 100);
}

}  // namespace berth::commands
