#include "daemons/plugins/runner/step_profile.hpp"

#include <cmath>

namespace berth::plugins {
namespace {

constexpr double kMicroseconds = 1e6;
constexpr double kKilobyte = 1 << 10;
constexpr double kMegabyte = 1 << 20;

// Slurm's names, types and units.
constexpr berth_column kElapsed{"ElapsedTime", 1};
constexpr berth_column kEpoch{"EpochTime", 1};
constexpr auto kTaskColumns = std::to_array<berth_column>({kElapsed,
                                                           kEpoch,
                                                           {"CPUFrequency", 1},
                                                           {"CPUTime", 0},
                                                           {"CPUUtilization", 0},
                                                           {"RSS", 1},
                                                           {"VMSize", 1},
                                                           {"Pages", 1},
                                                           {"ReadMB", 0},
                                                           {"WriteMB", 0}});
constexpr auto kEnergyColumns = std::to_array<berth_column>({kElapsed, kEpoch, {"Power", 1}});
constexpr auto kNetworkColumns =
    std::to_array<berth_column>({kElapsed, kEpoch, {"PacketsIn", 1}, {"PacketsOut", 1}, {"InMB", 0}, {"OutMB", 0}});
constexpr auto kFilesystemColumns =
    std::to_array<berth_column>({kElapsed, kEpoch, {"Reads", 1}, {"ReadMB", 0}, {"Writes", 1}, {"WriteMB", 0}});

double real(uint64_t number) { return static_cast<double>(number); }
double rise(uint64_t before, uint64_t now) { return now > before ? real(now - before) : 0; }

}  // namespace

void StepProfile::addRow(Table& table, uint64_t time, std::initializer_list<double> values) const {
  const double elapsed = std::round(rise(start_, time) / kMicroseconds);
  table.values.insert(table.values.end(), {elapsed, std::floor(epoch_) + elapsed});
  table.values.insert(table.values.end(), values);
  table.lastTime = time;
}

void StepProfile::add(uint64_t time, const TaskSample& sample) {
  Table& table =
      tables_.try_emplace("Tasks/" + std::to_string(sample.task), kTaskColumns, BERTH_ONE_TASK, start_).first->second;
  const TaskReading& now = sample.reading;
  const TaskReading before = std::exchange(table.lastTask, now);
  const double cpu = rise(before.userTime + before.systemTime, now.userTime + now.systemTime);
  addRow(table, time,
         {real(now.megahertz), cpu / kMicroseconds, 100 * cpu / std::max(rise(table.lastTime, time), 1.0),
          real(now.resident) / kKilobyte, real(now.mapped) / kKilobyte, real(now.faults),
          rise(before.read, now.read) / kMegabyte, rise(before.written, now.written) / kMegabyte});
}

void StepProfile::add(uint64_t time, const NodeSample& sample) {
  using Columns = std::span<const berth_column>;
  for (const auto& [series, name, columns] : {std::tuple(Series::kEnergy, "Energy", Columns(kEnergyColumns)),
                                              {Series::kNetwork, "Network", kNetworkColumns},
                                              {Series::kFilesystem, "Filesystem", kFilesystemColumns}}) {
    if (!has(sample.series, series)) {
      continue;
    }
    const auto [entry, isNew] = tables_.try_emplace(name, columns, BERTH_WHOLE_NODE, time);
    Table& table = entry->second;
    table.scope = sample.isShared ? BERTH_SHARED_NODE : table.scope;
    const NodeReading before = std::exchange(table.lastNode, sample.reading);
    const auto more = [&](uint64_t NodeReading::* total) { return rise(before.*total, sample.reading.*total); };
    using N = NodeReading;
    if (isNew) {
      continue;
    }
    if (series == Series::kEnergy) {
      addRow(table, time, {std::round(more(&N::energy) / std::max(rise(table.lastTime, time), 1.0))});
    } else if (series == Series::kNetwork) {
      addRow(
          table, time,
          {more(&N::packetsIn), more(&N::packetsOut), more(&N::bytesIn) / kMegabyte, more(&N::bytesOut) / kMegabyte});
    } else {
      addRow(table, time,
             {more(&N::reads), more(&N::bytesRead) / kMegabyte, more(&N::writes), more(&N::bytesWritten) / kMegabyte});
    }
  }
}

std::vector<berth_rows> StepProfile::pending() const {
  std::vector<berth_rows> all;
  for (const auto& [name, table] : tables_) {
    if (!table.values.empty()) {
      all.push_back({name.c_str(), table.scope, table.columns.data(), table.columns.size(), table.values.data(),
                     table.values.size() / table.columns.size()});
    }
  }
  return all;
}

void StepProfile::dropPending() {
  for (auto& [name, table] : tables_) {
    table.values.clear();
  }
}

}  // namespace berth::plugins
