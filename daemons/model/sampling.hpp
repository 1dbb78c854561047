#pragma once

#include <array>
#include <optional>

#include "daemons/model/encoding.hpp"
#include "daemons/model/units.hpp"

// What is sampled of a job, how often, and what of it goes into a profile.
namespace berth {

enum class Series : uint8_t { kTask, kEnergy, kNetwork, kFilesystem };

inline constexpr std::array kAllSeries = {Series::kTask, Series::kEnergy, Series::kNetwork, Series::kFilesystem};
inline constexpr auto kSeriesNames = std::to_array<std::string_view>({"task", "energy", "network", "filesystem"});

// One bit for each.
using SeriesSet = uint32_t;

constexpr SeriesSet only(Series series) { return SeriesSet{1} << std::to_underlying(series); }
constexpr bool has(SeriesSet set, Series series) { return (set & only(series)) != 0; }
// Those that count for a whole node.
constexpr SeriesSet kNodeSeries = only(Series::kEnergy) | only(Series::kNetwork) | only(Series::kFilesystem);

// What a step leaves open comes from its job, and what that leaves open from berth.conf.
struct Sampling {
  std::optional<SeriesSet> profiled;
  // Zero for only at the start and the end.
  std::optional<Seconds> task;
  std::optional<Seconds> energy;
  std::optional<Seconds> network;
  std::optional<Seconds> filesystem;
  BERTH_FIELDS(profiled, task, energy, network, filesystem)

  // As in task=30,energy=5. A bare number is the tasks'.
  static Sampling parseIntervals(std::string_view text);

  [[nodiscard]] Sampling over(Sampling base) const;
  [[nodiscard]] Seconds intervalOf(Series series) const;
};

// As in task,energy, or all or none.
SeriesSet parseSeries(std::string_view text);

}  // namespace berth
