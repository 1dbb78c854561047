#pragma once

#include "daemons/model/resources.hpp"

namespace berth {

struct Hardware {
  uint64_t cpus = 0;  // hardware threads
  uint64_t sockets = 0;
  uint64_t coresPerSocket = 0;
  uint64_t threadsPerCore = 0;
  Megabytes memory = 0;
  std::vector<Gres> gres;
  uint64_t numaNodes = 0;
  BERTH_FIELDS(cpus, sockets, coresPerSocket, threadsPerCore, memory, gres, numaNodes)
  bool operator==(const Hardware&) const = default;

  [[nodiscard]] bool isSound() const {
    return (cpus | sockets | coresPerSocket | threadsPerCore | numaNodes) < 2 * kCountLimit && memory <= kMemoryLimit;
  }
};

// Where a node is that comes from an inventory.
struct Vnode {
  std::string host;     // the computer that it is, or is a NUMA node of
  std::string machine;  // empty if that has an agent of its own
  std::optional<uint32_t> segment;
  uint64_t nodeId = 0;
  uint64_t order = 0;  // in the inventory, from 1
  Hardware found;
  std::string outage;
  BERTH_FIELDS(host, machine, segment, nodeId, order, found, outage)
};

struct Power {
  uint64_t watts = 0;
  // Since the gatherer started.
  uint64_t averageWatts = 0;
  uint64_t joules = 0;
  BERTH_FIELDS(watts, averageWatts, joules)
};

// What the controller remembers of a node.
struct NodeRecord {
  // Who took it out of service decides what brings it back.
  enum class Closer : uint8_t { kNobody, kAdmin, kFault, kHealthCheck, kHardware };

  std::string name;
  Hardware detected;
  std::string incarnation;  // see Registration
  Closer closedBy = Closer::kNobody;
  bool isDown = false;  // closed, and its jobs were ended
  std::string reason;
  std::string reasonUser;
  Time reasonTime = 0;
  BERTH_FIELDS(name, detected, incarnation, closedBy, isDown, reason, reasonUser, reasonTime)
};

}  // namespace berth
