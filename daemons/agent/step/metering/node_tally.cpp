#include "daemons/agent/step/metering/node_tally.hpp"

namespace berth::step {
namespace {

struct Counter {
  Series series;
  uint64_t NodeReading::* total;
  std::optional<uint64_t> NodeFigures::* figure;
};

constexpr auto kCounters =
    std::to_array<Counter>({{Series::kNetwork, &NodeReading::bytesIn, &NodeFigures::networkIn},
                            {Series::kNetwork, &NodeReading::bytesOut, &NodeFigures::networkOut},
                            {Series::kFilesystem, &NodeReading::bytesRead, &NodeFigures::filesystemRead},
                            {Series::kFilesystem, &NodeReading::bytesWritten, &NodeFigures::filesystemWritten}});

}  // namespace

void NodeTally::note(const Gathered& answer) {
  const SeriesSet read = answer.series & kNodeSeries;
  if (read == 0) {
    return;
  }
  for (const auto& [series, total, figure] : kCounters) {
    if (has(read, series)) {
      const uint64_t before = std::exchange(last_.*total, answer.node.*total);
      risen_.*total += has(begun_, series) ? std::max(last_.*total, before) - before : 0;
    }
  }
  measured_ |= read & begun_;
  begun_ |= read;
  timesShared_ = timesShared_.value_or(answer.timesShared);
  isShared_ = isShared_ || answer.timesShared != *timesShared_;
}

NodeFigures NodeTally::figures(uint64_t energy) const {
  NodeFigures figures{.energy = has(measured_, Series::kEnergy) ? std::optional(energy) : std::nullopt,
                      .isShared = isShared_};
  for (const auto& [series, total, figure] : kCounters) {
    figures.*figure = has(measured_, series) ? std::optional(risen_.*total) : std::nullopt;
  }
  return figures;
}

}  // namespace berth::step
