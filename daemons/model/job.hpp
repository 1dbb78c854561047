#pragma once

#include "daemons/model/consumption.hpp"
#include "daemons/model/dependency.hpp"
#include "daemons/model/party.hpp"
#include "daemons/model/resources.hpp"
#include "daemons/model/sampling.hpp"

namespace berth {

struct User {
  uint32_t uid = 0;
  uint32_t gid = 0;
  std::string name;
  std::string group;
  BERTH_FIELDS(uid, gid, name, group)
};

// What the scheduler needs. Many jobs have the same.
struct Request {
  User user;
  std::string partitions;
  std::string account;
  Shape shape;
  Seconds timeLimit = kUnlimited;
  int32_t nice = 0;
  bool isBatch = false;
  bool mayRequeue = false;
  bool outlivesOwner = false;  // for salloc --no-shell
  std::string qos;             // empty for the normal one
  std::string reservation;
  std::vector<Gres> licenses;
  // What else let it into that reservation.
  std::string listedGroup;
  bool isByAdmin = false;
  BERTH_FIELDS(user, partitions, account, shape, timeLimit, nice, isBatch, mayRequeue, outlivesOwner, qos, reservation,
               licenses, listedGroup, isByAdmin)

  [[nodiscard]] bool isSound() const;
  [[nodiscard]] std::string qosName() const { return qos.empty() ? std::string(kNormalQos) : qos; }
};

// A signal that comes so long before the time limit.
struct Warning {
  int32_t signal = 0;
  Seconds lead = 0;
  bool isForScript = false;
  BERTH_FIELDS(signal, lead, isForScript)
};

enum MailEvent : uint8_t {
  kMailBegin = 1,
  kMailEnd = 2,
  kMailFail = 4,
  kMailRequeue = 8,
  kMailTimeLimit = 16,
  kMailEachTask = 32
};

// Whose command submitted it, and so whose variables it gets beside Slurm's.
enum class Dialect : uint8_t { kSlurm, kPbs, kLsf };

// What only the launch and some listings need.
struct Details {
  std::string workFolder;
  std::string submitFolder;  // empty if it is the same
  std::string submitHost;
  std::string command;
  // Name patterns, each empty for the default.
  std::string input;
  std::string output;
  std::string errors;
  bool appends = false;
  bool truncates = false;  // even after a requeue
  Warning warning;
  std::string comment;
  std::string wckey;
  uint32_t mailEvents = 0;
  std::string mailUser;
  bool diesWithDependency = false;
  Sampling sampling;
  Dialect dialect = Dialect::kSlurm;
  std::string loginShell;  // that starts the script
  BERTH_FIELDS(workFolder, submitFolder, submitHost, command, input, output, errors, appends, truncates, warning,
               comment, wckey, mailEvents, mailUser, diesWithDependency, sampling, dialect, loginShell)
};

// A soft resource limit.
struct Limit {
  uint32_t resource = 0;
  uint64_t value = 0;
  BERTH_FIELDS(resource, value)
};

// What a job's processes inherit from the command that made it.
struct Context {
  std::string environment;  // each NAME=VALUE ends in a zero byte
  uint32_t umask = 0;
  std::vector<Limit> limits;
  bool namesLimits = false;  // --propagate chose them, so the cluster's choice does not apply
  bool needsBasics = false;  // the node adds HOME, PATH and the like
  BERTH_FIELDS(environment, umask, limits, namesLimits, needsBasics)
};

// The private part of a batch job. It is deleted once the job cannot run again.
struct Payload {
  std::string script;
  std::vector<std::string> arguments;
  Packed<Context> context;
  BERTH_FIELDS(script, arguments, context)
};

// Where a step's nodes reach its srun.
struct Rendezvous {
  std::string address;  // empty for the controller's host
  uint16_t port = 0;
  std::string key;
  BERTH_FIELDS(address, port, key)
};

struct Step {
  uint32_t id = 0;
  std::vector<Share> shares;
  bool overlaps = false;
  Rendezvous rendezvous;
  std::string name;
  uint64_t cpusPerTask = 0;
  Sampling sampling;
  Time start = 0;
  // Of the nodes on which it has ended.
  Time ended = 0;
  int32_t status = 0;
  Lazy<Consumption> used;
  BERTH_FIELDS(id, shares, overlaps, rendezvous, name, cpusPerTask, sampling, start, ended, status, used)
};

// The latest one that an attempt has met.
struct Preemption {
  JobId by = 0;
  PreemptMode mode = PreemptMode::kUnset;
  Time time = 0;  // at which its grace ends
  BERTH_FIELDS(by, mode, time)
};

// An attempt that has started.
struct Run {
  std::string partition;
  Time start = 0;
  std::vector<Share> shares;  // the script runs on the first
  uint64_t sharesHeld = 0;
  int32_t status = 0;  // as from wait(2)
  uint32_t stepsStarted = 0;
  std::vector<Step> steps;  // those that are running; never shown to users, since they hold keys
  bool willRequeue = false;
  Box<Preemption> preemption;
  Time suspendedAt = 0;  // zero unless it is suspended
  Time resumedAt = 0;
  Seconds pausedFor = 0;     // before that
  bool awaitsAdmin = false;  // to resume it
  Lazy<Consumption> script;
  Lazy<Consumption> used;  // by all that has ended of it
  std::string login;       // on a machine's vnodes: the host that runs the script, and holds all of the shares
  BERTH_FIELDS(partition, start, shares, sharesHeld, status, stepsStarted, steps, willRequeue, preemption, suspendedAt,
               resumedAt, pausedFor, awaitsAdmin, script, used, login)

  // Whether it is in its grace, or past it.
  [[nodiscard]] bool isEvicted() const { return preemption && preemption->mode != PreemptMode::kSuspend; }
  [[nodiscard]] uint64_t cpus() const;
};

// A job's record never says kCompleting or kSuspended; see Job::shownState().
enum class JobState : uint8_t {
  kPending,
  kRunning,
  kCompleting,
  kCompleted,
  kCancelled,
  kFailed,
  kTimeout,
  kNodeFail,
  kOutOfMemory,
  kRequeued,
  kSuspended,
  kPreempted
};
constexpr size_t kJobStates = static_cast<size_t>(JobState::kPreempted) + 1;

enum class Reason : uint8_t {
  kNone,
  // Holds.
  kHeldByUser,
  kHeldByAdmin,
  kLaunchKeptFailing,
  kPartitionRemoved,
  kDamaged,
  // Other reasons to wait.
  kDependency,
  kDependencyNeverSatisfied,
  kBeginTime,
  kArrayThrottle,
  kPriority,
  kResources,
  kNodesUnavailable,
  kPartitionDown,
  kPartitionConfig,
  // Reasons to end.
  kNonZeroExit,
  kTimeLimit,
  kNodeDown,
  kOutOfMemory,
  kLaunchFailure,
  // More reasons to wait.
  kLicenses,
  kReservation,
  kReservationDeleted,
  kMaintenance,
  kUserJobLimit,
  kJobLimit,
  kCpuLimit,
  kGpuLimit,
  kQosUserJobLimit,
  kQosUserCpuLimit,
  kQosUserGpuLimit,
  kQosJobLimit,
  kQosCpuLimit,
  kQosGpuLimit,
  // Another hold.
  kKeptOverusing,
};

// The terms of a priority, weighted.
template <typename Number>
struct Terms {
  Number age = 0;
  Number expansion = 0;
  Number target = 0;
  Number size = 0;
  Number partition = 0;
  Number qos = 0;
  Number party = 0;  // of the user, the group and the account
  Number job = 0;
  Number fairShare = 0;
  Number response = 0;
  Number overdue = 0;
  BERTH_FIELDS(age, expansion, target, size, partition, qos, party, job, fairShare, response, overdue)
};

// What the scheduler thinks of a pending job. Only listings have it, if they ask.
struct Outlook {
  Time start = 0;
  std::string nodes;
  Terms<int64_t> terms;
  BERTH_FIELDS(start, nodes, terms)
};

struct Job {
  JobId id = 0;
  std::string name;
  Interned<Request> request;
  Packed<Details> details;
  Time submitted = 0;
  Time begin = 0;
  Time ended = 0;
  JobState state = JobState::kPending;
  Reason hold = Reason::kNone;
  Reason reason = Reason::kNone;
  uint8_t launchFailures = 0;  // and overuses
  uint32_t restarts = 0;
  std::optional<uint32_t> cancelledBy;
  Box<std::string> note;  // what went wrong, in words
  Box<ArrayPart> array;
  Box<Dependency> dependency;
  Box<Run> run;
  uint32_t priority = 0;  // at its start; in a listing, also while it waits
  Box<Outlook> outlook;
  BERTH_FIELDS(id, name, request, details, submitted, begin, ended, state, hold, reason, launchFailures, restarts,
               cancelledBy, note, array, dependency, run, priority, outlook)

  [[nodiscard]] bool isSound() const;
  [[nodiscard]] Attempt attempt() const { return {id, restarts}; }
  // The id that its submission was answered with.
  [[nodiscard]] JobId family() const { return array ? array->id : id; }
  [[nodiscard]] bool holdsNodes() const { return run && run->sharesHeld > 0; }
  [[nodiscard]] JobState shownState() const {
    if (state == JobState::kRunning) {
      return isSuspended() ? JobState::kSuspended : state;
    }
    return holdsNodes() ? JobState::kCompleting : state;
  }
  [[nodiscard]] bool isSuspended() const { return run && run->suspendedAt != 0; }
  [[nodiscard]] uint64_t taskCount() const { return array ? array->places.size() : 1; }
  [[nodiscard]] Time eligible() const { return submitted < begin ? begin : submitted; }
  // Without the time for which it was suspended.
  [[nodiscard]] Seconds elapsed(Time now) const;
  [[nodiscard]] bool isNamedBy(const Selector& selector) const;
  // As in 12, 12_3 and 12_[4-9%2]
  [[nodiscard]] std::string label() const;
};

// A step as the records have it.
struct StepRecord {
  Attempt attempt;
  uint32_t id = 0;
  std::string name;
  Time start = 0;
  Time ended = 0;
  JobState state = JobState::kPending;
  int32_t status = 0;
  std::string nodes;
  uint64_t nodeCount = 0;
  uint64_t tasks = 0;
  uint64_t cpus = 0;
  Lazy<Consumption> used;
  BERTH_FIELDS(attempt, id, name, start, ended, state, status, nodes, nodeCount, tasks, cpus, used)

  [[nodiscard]] bool isSound() const { return static_cast<size_t>(state) < kJobStates; }
};

// That of a batch job which has started.
StepRecord scriptOf(const Job& job);
// Of one that has ended so, while its job was in that state.
JobState stateOfStep(JobState job, int32_t status);

std::string_view nameOf(JobState state);
std::string_view abbreviationOf(JobState state);
// Nothing for a state that Slurm has and no job here reaches.
std::optional<JobState> parseJobState(std::string_view text);
std::string_view nameOf(Reason reason);

}  // namespace berth
