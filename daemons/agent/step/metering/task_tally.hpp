#pragma once

#include <functional>
#include <map>

#include "daemons/wire/plugin_messages.hpp"

namespace berth::step {

// Joins the samples of a step's tasks on this node with what the kernel told as each process ended. It does no I/O.
class TaskTally {
 public:
  // Hears of a task's totals when they are due for its profile.
  using Listener = std::function<void(uint64_t time, const TaskSample&)>;

  TaskTally(uint64_t count, Listener listener) : count_(count), listener_(std::move(listener)) {}

  void note(const TaskEvent& event);
  // Deals processes out to the tasks, in their order. One whose parent has died goes by its session.
  [[nodiscard]] std::vector<TaskRoots> rootsAmong(const std::vector<int32_t>& processes,
                                                  int32_t (*sessionOf)(int32_t)) const;
  // The readings of those roots.
  void sample(const std::vector<TaskReading>& readings, uint64_t time, bool isForProfile);
  // For what ended after its task.
  void finish(uint64_t time);

  [[nodiscard]] Consumption consumption() const;
  [[nodiscard]] uint64_t residentNow() const { return residentNow_; }
  // What the kernel's figures add to the samples: the largest process's peak or, with no sample, the sum of the tasks'.
  [[nodiscard]] uint64_t unsampledPeak() const;
  // The worst; nothing unless every task has ended.
  [[nodiscard]] std::optional<int32_t> status() const;

 private:
  struct Task {
    int32_t process = 0;
    std::optional<int32_t> status;
    TaskReading reaped;  // `resident` is the peak
    TaskReading latest;
    uint64_t mostResident = 0;
    uint64_t mostMapped = 0;
    bool isListenerBehind = true;
    bool hasBeenTold = false;
  };

  static void update(Task& task, const TaskReading& alive);
  void tell(uint32_t id, Task& task, uint64_t time) const;

  uint64_t count_;
  Listener listener_;
  std::map<uint32_t, Task> tasks_;
  uint64_t residentNow_ = 0;
  uint64_t mostResident_ = 0;
};

}  // namespace berth::step
