#pragma once

#include "daemons/model/job.hpp"

// The calls about what jobs have used, and about old records.
namespace berth {

// Answered with a StepPage, of the steps that run or have ended.
struct ListSteps {
  std::vector<Attempt> attempts;  // sorted
  uint32_t firstStep = 0;         // of the first of them
  BERTH_FIELDS(attempts, firstStep)
};

// Asks the nodes. Answered with a StepPage, of the steps that run.
struct MeasureJob {
  JobId job = 0;
  BERTH_FIELDS(job)
};

struct StepPage {
  std::vector<StepRecord> steps;
  bool hasMore = false;
  Words silentNodes;
  BERTH_FIELDS(steps, hasMore, silentNodes)
};

// The order of the history.
struct Bookmark {
  JobId family = 0;
  int64_t task = 0;  // -1 unless it is one task of an array
  JobId id = 0;
  uint32_t restarts = 0;
  BERTH_FIELDS(family, task, id, restarts)
  auto operator<=>(const Bookmark&) const = default;

  static Bookmark of(const Job& job) {
    return {job.family(), job.array && job.array->isOneTask() ? int64_t{job.array->lowestTask()} : -1, job.id,
            job.restarts};
  }
};

// A piece of an archive file. A block's jobs have the steps in the blocks since the last one with jobs.
struct ArchiveBlock {
  std::vector<Packed<Job>> jobs;
  std::vector<StepRecord> steps;
  BERTH_FIELDS(jobs, steps)
};

// Answered with the number of records that have gone. Those that the queue still needs stay.
struct Purge {
  static constexpr size_t kLimit = 2048;

  std::vector<Bookmark> records;
  BERTH_FIELDS(records)

  [[nodiscard]] bool isSound() const { return records.size() <= kLimit; }
};

}  // namespace berth
