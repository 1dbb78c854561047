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
  JobId firstFamilyEndedSince(Time) override { return 0; }
  void scanHistory(const Bookmark&, JobId, const std::function<bool(const Bookmark&, Job)>&) override {}
  std::map<std::string, std::string> loadFacts(std::string_view) override { return {}; }
  void saveFact(std::string_view, const std::string&, std::string_view) override {}
};

}  // namespace berth::simulator
