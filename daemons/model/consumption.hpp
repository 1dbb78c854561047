#pragma once

#include <cstdint>
#include <optional>

#include "daemons/model/encoding.hpp"

// What a step or a job has used. Sizes are in bytes, CPU times in microseconds, and energy in microjoules.
namespace berth {

// One measure, over several tasks.
struct Extent {
  uint64_t sum = 0;
  uint64_t extreme = 0;
  // Where that was.
  uint32_t share = 0;
  uint32_t task = 0;
  BERTH_FIELDS(sum, extreme, share, task)
};

struct TaskFigures {
  uint64_t count = 0;
  Extent cpu;  // its extreme is the least, and each other's the most
  Extent resident;
  Extent mapped;
  Extent faults;
  Extent read;
  Extent written;
  BERTH_FIELDS(count, cpu, resident, mapped, faults, read, written)

  void add(const TaskFigures& other);
  void placeOn(uint32_t share);
};

// From counters of whole nodes. Each is absent unless it was measured.
struct NodeFigures {
  std::optional<uint64_t> energy;  // no other job or step has the same joules
  std::optional<uint64_t> networkIn;
  std::optional<uint64_t> networkOut;
  std::optional<uint64_t> filesystemRead;
  std::optional<uint64_t> filesystemWritten;
  bool isShared = false;  // another job was on a node too
  BERTH_FIELDS(energy, networkIn, networkOut, filesystemRead, filesystemWritten, isShared)

  void add(const NodeFigures& other);
};

struct Consumption {
  uint64_t userTime = 0;
  uint64_t systemTime = 0;
  TaskFigures tasks;
  Extent peakMemory;  // of all its tasks on a node together, over the nodes
  NodeFigures nodes;
  std::string gap;            // why something is missing
  bool lacksSamples = false;  // of its tasks, so the memory may be too low
  BERTH_FIELDS(userTime, systemTime, tasks, peakMemory, nodes, gap, lacksSamples)

  [[nodiscard]] uint64_t cpuTime() const { return userTime + systemTime; }
  // That of another node.
  void add(const Consumption& other);
  // A node cannot know its place among the job's shares.
  [[nodiscard]] Consumption placedOn(uint32_t share) const;
};

}  // namespace berth
