#include "daemons/agent/step/metering/task_tally.hpp"

#include <algorithm>
#include <ranges>

namespace berth::step {
namespace {

constexpr std::array kTotals = {&TaskReading::userTime, &TaskReading::systemTime, &TaskReading::faults,
                                &TaskReading::read, &TaskReading::written};

}  // namespace

// A sample can miss a process that is just ending, so no total falls.
void TaskTally::update(Task& task, const TaskReading& alive) {
  for (const auto total : kTotals) {
    if (const uint64_t sum = task.reaped.*total + alive.*total; sum > task.latest.*total) {
      task.latest.*total = sum;
      task.isListenerBehind = true;
    }
  }
  if (alive.resident > 0) {
    task.latest.resident = alive.resident;
    task.latest.mapped = alive.mapped;
    task.latest.megahertz = alive.megahertz;
  }
  task.mostResident = std::max({task.mostResident, alive.resident, task.reaped.resident});
  task.mostMapped = std::max(task.mostMapped, alive.mapped);
}

// A task with only one row shows its peak there.
void TaskTally::tell(uint32_t id, Task& task, uint64_t time) const {
  TaskSample sample{id, task.latest};
  sample.reading.resident =
      !std::exchange(task.hasBeenTold, true) && task.status ? task.mostResident : task.latest.resident;
  task.isListenerBehind = false;
  listener_(time, sample);
}

void TaskTally::note(const TaskEvent& event) {
  if (!event.used) {
    if (tasks_.size() < count_) {
      tasks_.try_emplace(event.task, event.process);
    }
    return;
  }
  const auto found = tasks_.find(event.task);
  if (found == tasks_.end()) {
    return;
  }
  Task& task = found->second;
  for (const auto total : kTotals) {
    task.reaped.*total += *event.used.*total;
  }
  task.reaped.resident = std::max(task.reaped.resident, event.used->resident);
  update(task, {});
  if (event.process == task.process && !task.status) {
    task.status = event.status;
    tell(event.task, task, event.microseconds);
  }
}

std::vector<TaskRoots> TaskTally::rootsAmong(const std::vector<int32_t>& processes,
                                             int32_t (*sessionOf)(int32_t)) const {
  std::map<int32_t, size_t> places;
  for (const auto& [place, task] : std::views::enumerate(std::views::values(tasks_))) {
    places[task.process] = static_cast<size_t>(place);
  }
  std::vector<TaskRoots> roots(tasks_.size());
  for (const int32_t process : roots.empty() ? std::vector<int32_t>() : processes) {
    const auto place = places.find(places.contains(process) ? process : sessionOf(process));
    roots[place == places.end() ? 0 : place->second].processes.push_back(process);
  }
  return roots;
}

void TaskTally::sample(const std::vector<TaskReading>& readings, uint64_t time, bool isForProfile) {
  residentNow_ = 0;
  for (auto&& [entry, reading] : std::views::zip(tasks_, readings)) {
    update(entry.second, reading);
    residentNow_ += reading.resident;
    if (isForProfile && reading.resident > 0) {
      tell(entry.first, entry.second, time);
    }
  }
  mostResident_ = std::max(mostResident_, residentNow_);
}

void TaskTally::finish(uint64_t time) {
  for (auto& [id, task] : tasks_) {
    if (task.isListenerBehind) {
      tell(id, task, time);
    }
  }
}

uint64_t TaskTally::unsampledPeak() const {
  uint64_t peak = 0;
  for (const auto& [id, task] : tasks_) {
    peak = mostResident_ == 0 ? peak + task.reaped.resident : std::max(peak, task.reaped.resident);
  }
  return peak;
}

Consumption TaskTally::consumption() const {
  Consumption all;
  for (const auto& [id, task] : tasks_) {
    const auto one = [id](uint64_t value) { return Extent{value, value, 0, id}; };
    const TaskReading& used = task.latest;
    all.add({used.userTime,
             used.systemTime,
             {1, one(used.userTime + used.systemTime), one(task.mostResident), one(task.mostMapped), one(used.faults),
              one(used.read), one(used.written)}});
  }
  all.peakMemory.sum = all.peakMemory.extreme = std::max(mostResident_, unsampledPeak());
  return all;
}

std::optional<int32_t> TaskTally::status() const {
  int32_t worst = 0;
  for (const auto& [id, task] : tasks_) {
    if (!task.status) {
      return std::nullopt;
    }
    worst = std::max(worst, *task.status);
  }
  return tasks_.size() == count_ ? std::optional(worst) : std::nullopt;
}

}  // namespace berth::step
