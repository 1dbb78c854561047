#pragma once

#include "daemons/model/job_id.hpp"
#include "daemons/model/units.hpp"

namespace berth {

struct Condition {
  enum class Kind : uint8_t { kAfterAny, kAfterOk, kAfterNotOk, kAfterStart, kAfterCorresponding, kSingleton };

  Kind kind = Kind::kAfterAny;
  JobId job = 0;
  std::optional<uint32_t> task;
  Seconds delay = 0;  // after the start
  bool hasFailed = false;
  BERTH_FIELDS(kind, job, task, delay, hasFailed)

  [[nodiscard]] bool isSound() const { return kind <= Kind::kSingleton && delay <= kDurationLimit; }
};

// What a job still waits for.
struct Dependency {
  std::vector<Condition> conditions;
  bool needsOnlyOne = false;
  BERTH_FIELDS(conditions, needsOnlyOne)

  static constexpr size_t kLimit = 20'000;

  // As in afterok:12:13,singleton
  static Dependency parse(std::string_view text);
  [[nodiscard]] bool isSound() const { return conditions.size() <= kLimit; }
  [[nodiscard]] std::string text() const;
};

}  // namespace berth
