#pragma once

#include "daemons/wire/calls.hpp"

namespace berth::commands {

// In the order in which sinfo lists them.
enum class NodeState : uint8_t {
  kDraining,
  kDrained,
  kCompleting,
  kDown,
  kMixed,
  kAllocated,
  kIdle,
  kUnknown,
  kBusy,
  kReserved,
  kMaintenance
};

// Throws if there is none.
const NodeView& findNode(const ClusterView& cluster, const std::string& name);

// With the login hosts. A host's name stands for its vnodes, and no names for all.
std::vector<const NodeView*> nodesNamed(const ClusterView& cluster, const Words& names);

NodeState stateOf(const NodeView& node);
bool isOutOfService(const NodeView& node);
// With a * if it is not answering.
std::string stateText(const NodeView& node, bool isLong);
// As scontrol has it, as in MIXED+DRAIN.
std::string stateWithFlags(const NodeView& node);
bool hasState(const NodeView& node, const std::string& name);
std::string reasonOf(const NodeView& node);
std::string loadText(const NodeView& node);

}  // namespace berth::commands
