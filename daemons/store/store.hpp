#pragma once

#include "daemons/store/records.hpp"
#include "daemons/store/sql.hpp"

namespace berth {

// The facts about the cluster as a whole.
constexpr std::string_view kClusterFacts = "cluster";
// Empty if it is not there.
std::string readClusterFact(Sql& database, std::string_view name);

// The job database. The first write begins a transaction, which lasts until commit() or rollBack().
class Store : public Records {
 public:
  explicit Store(std::unique_ptr<Sql> database);

  [[nodiscard]] const std::string& name() const { return database_->name(); }

  // Begins this controller's term, with an epoch above all before it. From the next commit on, no earlier one can
  // write.
  void takeOver(Time now);
  [[nodiscard]] uint64_t epoch() const { return epoch_; }
  // Throws if the database is out of reach, or another controller has taken over.
  void requireTerm();

  [[nodiscard]] bool hasChanges() const { return database_->isInTransaction(); }
  // Durable when it returns.
  void commit();
  void rollBack();
  // Throws unless there is room for a while's work.
  void probe();

  // A deleted script stays in the database's log until that is wiped.
  [[nodiscard]] bool needsWipe() const { return needsWipe_; }
  void wipe();

  // The oldest that wait for the jobcomp plugin, and the place of the last of them, which is zero if there are none.
  std::pair<std::vector<Packed<Job>>, int64_t> loadCompletions(int most);
  void dropCompletions(int64_t last);
  [[nodiscard]] bool mayHaveCompletions() const { return mayHaveCompletions_; }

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
  std::pair<JobId, JobId> familiesDuring(Time since, Time until) override;
  void scanHistory(const HistoryRange& range, const std::function<bool(HistoryEntry)>& take) override;
  void scanSteps(Attempt first, uint32_t firstStep, Attempt last, const std::function<bool(StepRecord)>& take) override;
  void archiveStep(const StepRecord& step) override;
  void purge(const std::vector<Bookmark>& records) override;
  void saveCompletion(const Job& job) override;
  std::map<std::string, std::string> loadFacts(std::string_view kind) override;
  void saveFact(std::string_view kind, const std::string& name, std::string_view value) override;

 private:
  Sql& writing();
  uint64_t storedEpoch();

  std::unique_ptr<Sql> database_;
  uint64_t epoch_ = 0;
  std::optional<std::pair<JobId, Payload>> lastPayload_;  // an array's tasks all need the same
  std::pair<Time, JobId> lastHour_{-1, 0};                // what `hours` is known to cover
  std::pair<Time, JobId> lastArrival_{-1, 0};
  bool mayHaveCompletions_ = true;
  bool needsWipe_ = true;
  Time tokensPruned_ = 0;
};

}  // namespace berth
