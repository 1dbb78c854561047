#pragma once

#include "daemons/model/config.hpp"
#include "daemons/model/job.hpp"

namespace berth::sched {

struct State;

// A busy node starts no job, but is expected to once some of its own have ended.
enum class Service : uint8_t { kClosed, kOpen, kBusy };

struct Start {
  JobId job = 0;
  std::string partition;
  std::vector<Share> shares;
  uint32_t priority = 0;
};

struct Victim {
  JobId job = 0;
  PreemptMode mode = PreemptMode::kUnset;
  Seconds grace = 0;
};

// Carries out the scheduler's decisions, and tells it of each change before it returns.
class Actor {
 public:
  Actor() = default;
  Actor(const Actor&) = delete;
  Actor& operator=(const Actor&) = delete;
  virtual ~Actor() = default;

  // The job, or one task of it, either occupies its shares or is dequeued.
  virtual void start(Start chosen) = 0;
  // Whether start() would start it, after those others.
  [[nodiscard]] virtual bool wouldStart(JobId job, const std::vector<JobId>& others) = 0;
  virtual void preempt(const Victim& victim, JobId by) = 0;
  virtual void resume(JobId job) = 0;
};

struct Forecast {
  Time start = kNever;
  std::string nodes;
  size_t ahead = 0;  // jobs in its partition
  bool isPromised = false;
  bool hasPreempted = false;

  // It is not, if the job waits for one that has no time limit.
  [[nodiscard]] bool isKnown(Time now) const { return start < now + static_cast<Time>(kDurationLimit / 2); }
};

// The limit that holds a job back.
struct Restraint {
  std::string name;
  Measure measure = kJobs;
  int64_t limit = 0;
  int64_t used = 0;
  int64_t needed = 0;
};

struct Standing {
  PartyKind kind = PartyKind::kUser;
  Party party;
  std::vector<UsageRecord::Part> parts;
  double usage = 0;  // decayed
  double fraction = 0;
  double priority = 0;
};

// Decides which job starts when, and where. It does no I/O and reads no clock. Nodes have the numbers that they have in
// the configuration, which outlives it.
class Scheduler {
 public:
  Scheduler(const Config& config, Time now);
  ~Scheduler();

  void setTime(Time now);
  // Returns whether it has more to do. It does about `budget` microseconds of work, and counts that down.
  bool run(Actor& actor, int64_t& budget);
  // When run() is next needed, if nothing else happens.
  [[nodiscard]] Time nextAlarm() const;

  [[nodiscard]] std::optional<size_t> findHost(std::string_view name) const;
  [[nodiscard]] const Resources& usedOn(size_t host) const;
  [[nodiscard]] bool hasEndingJob(size_t host) const;
  // One that is on now; a maintenance window if there is one.
  [[nodiscard]] const Reservation* reservationOn(size_t host) const;
  // By the limits of its jobs. Zero if it has none.
  [[nodiscard]] Time freeFrom(size_t host) const;
  void setHost(size_t host, Service service, const Hardware& hardware);
  // After a partition's state has changed.
  void reconsider();
  // It takes the place of one with that name.
  void reserve(const Reservation& reservation, const std::vector<size_t>& hosts);
  void unreserve(const std::string& name);
  [[nodiscard]] const Parties& parties() const;
  [[nodiscard]] const Party& party(PartyKind kind, const std::string& name) const;
  [[nodiscard]] bool hasJobs(PartyKind kind, const std::string& name) const;
  void setParties(Parties parties);

  // For the limits on submitted jobs.
  void countSubmitted(const Request& request, int64_t tasks);
  // A job is in the queue while only the scheduler keeps it from starting. It must not change meanwhile.
  void enqueue(const Job& job);
  void dequeue(const Job& job);
  // A job stays where it is from occupy() until finish(), which follows the vacating of its last share.
  void occupy(const Job& job);
  void vacate(const Job& job, size_t host);
  void finish(const Job& job);
  // After a change to such a job's time limit, suspension or preemption; and once it has been concluded.
  void update(const Job& job);
  void noteEnding(const Job& job);

  // Returns false if it is too old to count.
  bool restoreUsage(const UsageRecord& record);
  std::vector<UsageRecord> takeUnsavedUsage();
  [[nodiscard]] std::vector<Standing> standings() const;
  // As in the configuration.
  [[nodiscard]] std::vector<int64_t> freeLicenses() const;

  // The rest is in obstacles.cpp. Of a job's partitions, the most hopeful counts.
  [[nodiscard]] std::pair<uint32_t, Terms<double>> priorityOf(const Job& job) const;
  [[nodiscard]] Reason whyWaiting(const Job& job) const;
  [[nodiscard]] std::optional<Restraint> restraintOn(const Job& job) const;
  [[nodiscard]] Words reservationsAgainst(const Job& job) const;
  // Nothing if a limit holds it back, or if it is too far down the queue.
  [[nodiscard]] std::optional<Forecast> forecastOf(const Job& job) const;
  // Whether it would start now in that job's place, or else as a new one.
  [[nodiscard]] bool wouldStart(const Request& request, const Job* job, bool ignoresPlans = false) const;

  enum class Hosts : uint8_t { kOpen, kAll, kAllAtAnyTime };
  // Hosts of unknown size are given the benefit of doubt. kAllAtAnyTime leaves reservations aside.
  [[nodiscard]] bool couldRun(const Request& request, const PartitionConfig& partition, Hosts among) const;
  // The limit that the job could never be within. With so many more tasks, that on submitted jobs counts too.
  [[nodiscard]] std::optional<Restraint> objection(const Request& request, const PartitionConfig& partition,
                                                   uint64_t tasks) const;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace berth::sched
