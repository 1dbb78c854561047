#pragma once

#include <optional>

#include "daemons/model/index_set.hpp"

namespace berth {

using JobId = uint64_t;

constexpr uint32_t kTaskIdLimit = 4'000'000;
// The step that a batch job's script counts as.
constexpr uint32_t kBatchStep = UINT32_MAX;

std::string nameOfStep(uint32_t step);

// One run of a job. Each starts at most once.
struct Attempt {
  JobId job = 0;
  uint32_t restarts = 0;
  BERTH_FIELDS(job, restarts)
  auto operator<=>(const Attempt&) const = default;
};

// Jobs as users name them: 12 is a job or a whole array, 12_3 and 12_[3-5] are tasks, and 12.0 and 12.batch are steps.
struct Selector {
  JobId id = 0;
  IndexSet tasks;
  std::optional<uint32_t> step;
  BERTH_FIELDS(id, tasks, step)

  static Selector parse(std::string_view text);
  // Separated by commas.
  static std::vector<Selector> parseList(std::string_view text);
  [[nodiscard]] std::string text() const;
};

// A job that is one task of an array, or that stands for several which have not started.
struct ArrayPart {
  JobId id = 0;
  // Task ids are `first` plus a multiple of `step`. The set has the multiples, so that 0-999999:2 is one range.
  uint32_t first = 0;
  uint32_t step = 0;
  IndexSet places;
  // Of the whole array.
  uint32_t count = 0;
  uint32_t last = 0;
  uint32_t throttle = 0;
  BERTH_FIELDS(id, first, step, places, count, last, throttle)

  // As in 1-9:2,20%4
  static ArrayPart parse(std::string_view text);

  static void requireFewRanges(const IndexSet& places);

  [[nodiscard]] bool isSound() const;
  [[nodiscard]] bool isOneTask() const { return places.bounds.size() == 2 && places.size() == 1; }
  [[nodiscard]] uint32_t lowestTask() const { return first + (places.bounds[0] * step); }
  // Those of its places that hold one of the tasks.
  [[nodiscard]] IndexSet placesOf(const IndexSet& tasks) const;
  // The task ids, with the throttle if there are several.
  [[nodiscard]] std::string text() const;
};

}  // namespace berth
