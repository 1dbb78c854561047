#include "daemons/model/consumption.hpp"

#include <array>

namespace berth {
namespace {

constexpr std::array kMeasures = {&TaskFigures::cpu,    &TaskFigures::resident, &TaskFigures::mapped,
                                  &TaskFigures::faults, &TaskFigures::read,     &TaskFigures::written};

void widen(Extent& extent, const Extent& other, bool takesExtreme) {
  const uint64_t sum = extent.sum + other.sum;
  extent = takesExtreme ? other : extent;
  extent.sum = sum;
}

}  // namespace

void TaskFigures::add(const TaskFigures& other) {
  if (other.count == 0) {
    return;
  }
  for (const auto measure : kMeasures) {
    const uint64_t own = (this->*measure).extreme;
    const uint64_t theirs = (other.*measure).extreme;
    widen(this->*measure, other.*measure, count == 0 || (measure == &TaskFigures::cpu ? theirs < own : theirs > own));
  }
  count += other.count;
}

void TaskFigures::placeOn(uint32_t share) {
  for (const auto measure : kMeasures) {
    (this->*measure).share = share;
  }
}

void NodeFigures::add(const NodeFigures& other) {
  for (const auto counter : {&NodeFigures::energy, &NodeFigures::networkIn, &NodeFigures::networkOut,
                             &NodeFigures::filesystemRead, &NodeFigures::filesystemWritten}) {
    if (const std::optional<uint64_t> more = other.*counter) {
      this->*counter = (this->*counter).value_or(0) + *more;
    }
  }
  isShared = isShared || other.isShared;
}

void Consumption::add(const Consumption& other) {
  userTime += other.userTime;
  systemTime += other.systemTime;
  tasks.add(other.tasks);
  widen(peakMemory, other.peakMemory, other.peakMemory.extreme > peakMemory.extreme);
  nodes.add(other.nodes);
  lacksSamples = lacksSamples || other.lacksSamples;
  gap = gap.empty() ? other.gap.substr(0, 500) : gap;
}

Consumption Consumption::placedOn(uint32_t share) const {
  Consumption placed = *this;
  placed.tasks.placeOn(share);
  placed.peakMemory.share = share;
  return placed;
}

}  // namespace berth
