#pragma once

#include <optional>

#include "daemons/model/index_set.hpp"
#include "daemons/model/units.hpp"

namespace berth {

constexpr std::string_view kGpu = "gpu";

// So many of a generic resource. In a request, an empty type stands for any.
struct Gres {
  std::string name;
  std::string type;
  uint64_t count = 0;
  BERTH_FIELDS(name, type, count)
  bool operator==(const Gres&) const = default;
};

// As in gpu:a100:2,fpga
std::vector<Gres> parseGres(std::string_view text);
// As in matlab:2,ansys. They have no types.
std::vector<Gres> parseLicenses(std::string_view text);
std::string formatGres(const std::vector<Gres>& list);

// Which of a node's generic resources of one type. Those of one name are numbered across their types.
struct Units {
  std::string name;
  std::string type;
  IndexSet indexes;
  BERTH_FIELDS(name, type, indexes)
  bool operator==(const Units&) const = default;

  [[nodiscard]] bool answer(const Gres& wanted) const {
    return name == wanted.name && (wanted.type.empty() || type == wanted.type);
  }
};

// A part of one node.
struct Resources {
  IndexSet cpus;
  Megabytes memory = 0;
  std::vector<Units> gres;
  BERTH_FIELDS(cpus, memory, gres)
  bool operator==(const Resources&) const = default;

  static Resources numbered(uint64_t cpus, Megabytes memory, const std::vector<Gres>& gres);

  void add(const Resources& other);
  void remove(const Resources& other);
  [[nodiscard]] uint64_t count(const Gres& wanted) const;
  [[nodiscard]] IndexSet gpus() const;
  [[nodiscard]] std::vector<Gres> gresCounts() const;
};

// What a job or step asks for. Zero leaves a count open.
struct Shape {
  uint64_t minNodes = 0;
  uint64_t maxNodes = 0;
  uint64_t tasks = 0;
  uint64_t tasksPerNode = 0;
  uint64_t cpusPerTask = 0;
  uint64_t minCpus = 0;                    // on each node
  std::optional<Megabytes> memoryPerNode;  // zero for all of it
  Megabytes memoryPerCpu = 0;
  Megabytes memoryPerGpu = 0;
  std::vector<Gres> gres;  // on each node
  std::string gpuType;     // for the next two
  uint64_t gpus = 0;       // over all nodes
  uint64_t gpusPerTask = 0;
  uint64_t cpusPerGpu = 0;
  bool isExclusive = false;
  bool overcommits = false;  // a node's tasks share one task's CPUs
  std::string constraint;
  std::string requiredNodes;
  std::string excludedNodes;
  bool usesWholeCores = false;  // each CPU that it asks for comes with the other threads of its core
  uint64_t tasksPerSocket = 0;
  uint64_t minSockets = 0;
  uint64_t minCoresPerSocket = 0;
  uint64_t ranksPerTask = 0;  // where a task stands for a chunk of PBS, which is never divided between nodes
  BERTH_FIELDS(minNodes, maxNodes, tasks, tasksPerNode, cpusPerTask, minCpus, memoryPerNode, memoryPerCpu, memoryPerGpu,
               gres, gpuType, gpus, gpusPerTask, cpusPerGpu, isExclusive, overcommits, constraint, requiredNodes,
               excludedNodes, usesWholeCores, tasksPerSocket, minSockets, minCoresPerSocket, ranksPerTask)

  [[nodiscard]] bool isSound() const;
  [[nodiscard]] bool asksForMemory() const { return memoryPerNode || memoryPerCpu > 0 || memoryPerGpu > 0; }
  [[nodiscard]] bool asksForGres() const { return !gres.empty() || gpus > 0 || gpusPerTask > 0; }
  [[nodiscard]] uint64_t fewestNodes() const;
  [[nodiscard]] uint64_t taskCount() const;
  [[nodiscard]] uint64_t cpuCount() const;
  [[nodiscard]] uint64_t gpuCount() const;
};

// What a job or step has on one node.
struct Share {
  std::string node;
  uint64_t tasks = 0;
  Resources resources;
  bool isReleased = false;
  BERTH_FIELDS(node, tasks, resources, isReleased)
};

std::string nodeListOf(const std::vector<Share>& shares);

// Whether features satisfy an expression of names, &, | and parentheses. Throws if that is malformed.
bool satisfies(const std::vector<std::string>& features, std::string_view constraint);

}  // namespace berth
