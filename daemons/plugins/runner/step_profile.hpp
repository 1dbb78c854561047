#pragma once

#include <berth/plugin.h>

#include <map>
#include <span>

#include "daemons/wire/plugin_messages.hpp"

namespace berth::plugins {

// Turns one step's running totals into rows, each for the time since the one before, and holds them for the writer.
class StepProfile {
 public:
  // `start` is on the clock of the samples, and `epoch` is the same moment in seconds since 1970.
  StepProfile(uint64_t start, double epoch) : start_(start), epoch_(epoch) {}

  void add(uint64_t time, const TaskSample& sample);
  // The first of a series is its baseline, and makes no row.
  void add(uint64_t time, const NodeSample& sample);

  // Good until the next change.
  [[nodiscard]] std::vector<berth_rows> pending() const;
  void dropPending();

 private:
  struct Table {
    std::span<const berth_column> columns;
    berth_scope scope = BERTH_ONE_TASK;
    uint64_t lastTime = 0;
    TaskReading lastTask;
    NodeReading lastNode;
    std::vector<double> values;
  };

  void addRow(Table& table, uint64_t time, std::initializer_list<double> values) const;

  uint64_t start_;
  double epoch_;
  std::map<std::string, Table> tables_;
};

}  // namespace berth::plugins
