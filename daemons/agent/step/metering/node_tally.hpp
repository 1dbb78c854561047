#pragma once

#include "daemons/wire/plugin_messages.hpp"

namespace berth::step {

// How far a node's counters have risen during a job or a step.
class NodeTally {
 public:
  // Each series counts from the first answer that has it.
  void note(const Gathered& answer);
  // Only the series that were read twice. The energy is not the node's, but the part that is given.
  [[nodiscard]] NodeFigures figures(uint64_t energy) const;
  [[nodiscard]] bool isShared() const { return isShared_; }

 private:
  SeriesSet begun_ = 0;
  SeriesSet measured_ = 0;
  NodeReading last_;
  NodeReading risen_;
  std::optional<uint64_t> timesShared_;
  bool isShared_ = false;
};

}  // namespace berth::step
