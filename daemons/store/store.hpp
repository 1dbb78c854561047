#pragma once

#include "daemons/store/records.hpp"
#include "daemons/store/sqlite.hpp"

namespace berth {

// The job database. The first write begins a transaction, which lasts until commit() or rollBack().
class Store : public Records {
 public:
  explicit Store(const std::string& path);

  // Durable when it returns.
  void commit();
  void rollBack();
  // Throws unless there is room for a while's work.
  void probe();

  // A deleted script stays in the database's log until that is wiped.
  [[nodiscard]] bool needsWipe() const { return needsWipe_; }
  void wipe();

  void loadQueue(const std::function<void(Job)>& take) override;
  JobId highestJobId() override;
  void saveJob(const Job& job) override;
  void archive(const Job& job, bool isLast) override;
  void savePayload(JobId family, const Payload& payload) override;
  std::optional<Payload> loadPayload(JobId family) override;
  void dropPayload(JobId family) override;
  void saveToken(const std::string& token, JobId job, Time now) override;
  std::optional<JobId> findToken(const std::string& token) override;
  std::optional<Job> outcomeOf(JobId id) override;
  std::optional<Job> outcomeOfTask(JobId family, uint32_t task) override;
  JobId familyOf(JobId id) override;
  JobId firstFamilyEndedSince(Time time) override;
  void scanHistory(const Bookmark& after, JobId lastFamily,
                   const std::function<bool(const Bookmark&, Job)>& take) override;
  std::map<std::string, std::string> loadFacts(std::string_view kind) override;
  void saveFact(std::string_view kind, const std::string& name, std::string_view value) override;

 private:
  Sqlite& writing();

  Sqlite database_;
  bool needsWipe_ = true;
  Time tokensPruned_ = 0;
};

}  // namespace berth
