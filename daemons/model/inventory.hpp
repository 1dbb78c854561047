#pragma once

#include <map>

#include "daemons/model/config.hpp"
#include "daemons/model/job_id.hpp"

// What an agent serves: its own host, or, on a login host, the compute nodes of a machine that has no agents.
namespace berth {

// A NUMA node.
struct Segment {
  uint64_t cpus = 0;
  uint64_t kilobytes = 0;
  Words labels;
  BERTH_FIELDS(cpus, kilobytes, labels)

  bool operator==(const Segment&) const = default;
  [[nodiscard]] bool isSound() const {
    return cpus <= kCountLimit / 64 && kilobytes <= kMemoryLimit << 4 && labels.size() <= 64;
  }
};

// What alike compute nodes have. It is empty if the machine does not say, as of one that is down.
struct NodeKind {
  std::vector<Segment> segments;
  std::vector<Gres> accelerators;
  BERTH_FIELDS(segments, accelerators)

  static constexpr size_t kSegmentLimit = 64;

  bool operator==(const NodeKind&) const = default;
  [[nodiscard]] bool isSound() const { return segments.size() <= kSegmentLimit && accelerators.size() <= 64; }
};

struct ComputeNode {
  uint64_t id = 0;
  uint32_t kind = 0;
  std::string outage;  // why it takes no jobs
  BERTH_FIELDS(id, kind, outage)

  bool operator==(const ComputeNode&) const = default;
};

// What the machine holds for a job of this cluster. ALPS calls it a reservation.
struct Claim {
  uint64_t id = 0;
  Attempt attempt;
  BERTH_FIELDS(id, attempt)
};

struct Inventory {
  std::string machine;
  std::string protocol;
  std::vector<NodeKind> kinds;
  std::vector<ComputeNode> nodes;
  std::vector<Claim> claims;
  std::string problem;  // in place of the rest
  BERTH_FIELDS(machine, protocol, kinds, nodes, claims, problem)

  [[nodiscard]] bool isSound() const;
  // Throws if it has a node twice, too many vnodes, or a name that cannot be part of theirs.
  void check() const;
};

// Adds nodes to an inventory, with each kind once.
class InventoryBuilder {
 public:
  explicit InventoryBuilder(Inventory& inventory) : inventory_(inventory) {}

  void add(uint64_t id, const NodeKind& kind, std::string outage);

 private:
  Inventory& inventory_;
  std::map<std::string, uint32_t> numbers_;  // by the encoded kind
};

// A job's part of a compute node.
struct Place {
  uint64_t node = 0;
  uint64_t cpus = 0;
  uint64_t segments = 0;  // a bit for each; none for the whole node
  BERTH_FIELDS(node, cpus, segments)
};

std::string nameOfSegment(std::string_view host, uint64_t segment);
std::string nameOfComputeNode(std::string_view machine, uint64_t id);

// Each has only its name, its features and its `vnode`.
std::vector<NodeConfig> vnodesOf(const Inventory& inventory, bool isPerNuma);
std::vector<NodeConfig> vnodesOf(const std::string& host, const Hardware& hardware,
                                 const std::vector<Segment>& segments);

// As in berth.conf, with no newline.
std::string nodeLine(const std::string& name, const Hardware& hardware, const Words& features);

}  // namespace berth
