#pragma once

#include "daemons/store/records.hpp"

namespace berth::simulator {

// For a cluster that is never restarted, and is asked nothing about the past.
class NoRecords : public Records {
 public:
  void loadQueue(const std::function<void(Job)>&) override {}
  JobId highestJobId() override { return 0; }
  void saveJob(const Job&) override {}
  void archive(const Job&, bool) override {}
  void savePayload(JobId, const Payload&) override {}
  std::optional<Payload> loadPayload(JobId) override { return Payload(); }
  void dropPayload(JobId) override {}
  void saveToken(const std::string&, JobId, Time) override {}
  std::optional<JobId> findToken(const std::string&) override { return std::nullopt; }
  std::optional<Job> outcomeOf(JobId) override { return std::nullopt; }
  std::optional<Job> outcomeOfTask(JobId, uint32_t) override { return std::nullopt; }
  JobId familyOf(JobId id) override { return id; }
  std::pair<JobId, JobId> familiesDuring(Time, Time) override { return {}; }
  void scanHistory(const HistoryRange&, const std::function<bool(HistoryEntry)>&) override {}
  void scanSteps(Attempt, uint32_t, Attempt, const std::function<bool(StepRecord)>&) override {}
  void archiveStep(const StepRecord&) override {}
  void purge(const std::vector<Bookmark>&) override {}
  void saveCompletion(const Job&) override {}
  std::map<std::string, std::string> loadFacts(std::string_view) override { return {}; }
  void saveFact(std::string_view, const std::string&, std::string_view) override {}
};

}  // namespace berth::simulator
