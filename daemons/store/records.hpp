#pragma once

#include <functional>

#include "daemons/wire/calls.hpp"

namespace berth {

// The database could not be read or written. Nothing since the last commit has happened.
class StorageFailure : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct HistoryRange {
  Bookmark after;
  JobId lastFamily = 0;
  // If there is one, only this user's attempts that ended since then.
  std::optional<uint32_t> owner;
  Time since = 0;
};

// An ended attempt, with what is known of it without decoding it.
struct HistoryEntry {
  Bookmark place;
  uint32_t owner = 0;
  Time ended = 0;
  Packed<Job> job;
};

// What the controller's core needs of a database. Reads see the writes before them, committed or not.
class Records {
 public:
  Records() = default;
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;
  virtual ~Records() = default;

  // In the order of their ids. One that is damaged comes with its id, its owner and the hold kDamaged.
  virtual void loadQueue(const std::function<void(Job)>& take) = 0;
  // Every job that was ever saved has this id or a lower one.
  virtual JobId highestJobId() = 0;
  virtual void saveJob(const Job& job) = 0;
  // Puts an attempt in the history. If it is the job's last, the job leaves the queue.
  virtual void archive(const Job& job, bool isLast) = 0;

  virtual void savePayload(JobId family, const Payload& payload) = 0;
  // Nothing if it is gone or damaged.
  virtual std::optional<Payload> loadPayload(JobId family) = 0;
  virtual void dropPayload(JobId family) = 0;

  // Tokens are kept for a day.
  virtual void saveToken(const std::string& token, JobId job, Time now) = 0;
  virtual std::optional<JobId> findToken(const std::string& token) = 0;

  // The last attempt of a job that has ended. Of an array, that of the worst task.
  virtual std::optional<Job> outcomeOf(JobId id) = 0;
  virtual std::optional<Job> outcomeOfTask(JobId family, uint32_t task) = 0;
  // The id itself, unless it is that of an array's task.
  virtual JobId familyOf(JobId id) = 0;
  // Each job that was in the queue between those times is of a family within these. With no `until`, there is no end.
  virtual std::pair<JobId, JobId> familiesDuring(Time since, Time until) = 0;
  // Both go on for as long as `take` returns true.
  virtual void scanHistory(const HistoryRange& range, const std::function<bool(HistoryEntry)>& take) = 0;
  virtual void scanSteps(Attempt first, uint32_t firstStep, Attempt last,
                         const std::function<bool(StepRecord)>& take) = 0;
  virtual void archiveStep(const StepRecord& step) = 0;
  // With their steps.
  virtual void purge(const std::vector<Bookmark>& records) = 0;
  // Keeps a copy for the jobcomp plugin.
  virtual void saveCompletion(const Job& job) = 0;

  // Small named records, such as a node's.
  virtual std::map<std::string, std::string> loadFacts(std::string_view kind) = 0;
  // An empty value deletes it.
  virtual void saveFact(std::string_view kind, const std::string& name, std::string_view value) = 0;
};

}  // namespace berth
