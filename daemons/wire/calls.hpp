#pragma once

#include <variant>

#include "daemons/model/config.hpp"
#include "daemons/model/job_environment.hpp"
#include "daemons/wire/accounting_calls.hpp"
#include "daemons/wire/config_calls.hpp"
#include "daemons/wire/policy_calls.hpp"
#include "daemons/wire/rollout_calls.hpp"

// What commands ask of the controller. Each call gets one reply, and may be sent again if that is lost.
namespace berth {

// Peers with different numbers refuse each other. Adding a field does not change it.
constexpr uint32_t kProtocol = 1;
constexpr size_t kScriptLimit = size_t{4} << 20;
constexpr size_t kCallLimit = size_t{8} << 20;
constexpr size_t kReplyLimit = size_t{256} << 20;

// Who is calling, as the kernel on their host tells.
struct Caller {
  User user;
  Words groups;
  std::string address;  // of that host; empty for the controller's
  BERTH_FIELDS(user, groups, address)
};

struct Unknown {
  BERTH_FIELDS()
};

struct Submit {
  std::string token;  // the same when it is sent again
  std::string name;
  Request request;  // the controller fills in the user and the defaults
  Details details;
  std::optional<Seconds> timeLimit;
  std::optional<bool> mayRequeue;
  Seconds delay = 0;
  bool isHeld = false;
  bool isTrial = false;
  std::optional<ArrayPart> array;
  Dependency dependency;
  Payload payload;
  BERTH_FIELDS(token, name, request, details, timeLimit, mayRequeue, delay, isHeld, isTrial, array, dependency, payload)
};

// Answered once the job is no longer pending or, with `untilEnd`, once it has ended. Of an array, the worst task
// counts.
struct Await {
  JobId job = 0;
  bool untilEnd = false;
  bool ownsJob = false;          // it is cancelled when this caller dies
  std::optional<uint32_t> step;  // answered too once this has ended on any node
  BERTH_FIELDS(job, untilEnd, ownsJob, step)
};

// Answered once the job has room for the step.
struct StartStep {
  JobId job = 0;
  Shape shape;
  bool overlaps = false;
  Rendezvous rendezvous;
  std::string name;
  Sampling sampling;
  bool isAnsweredAtOnce = false;  // with a step that has no shares, if there is no room
  BERTH_FIELDS(job, shape, overlaps, rendezvous, name, sampling, isAnsweredAtOnce)
};

// Ends the job of an srun or salloc.
struct Relinquish {
  JobId job = 0;
  int32_t status = 0;
  BERTH_FIELDS(job, status)
};

// An empty list lets every job through.
struct JobFilter {
  std::vector<Selector> jobs;
  std::vector<uint32_t> users;
  std::vector<JobState> states;
  Words names;
  Words partitions;
  Words accounts;
  Words nodes;  // sorted
  Time since = 0;
  Time until = 0;
  Words qos;
  Words reservations;
  BERTH_FIELDS(jobs, users, states, names, partitions, accounts, nodes, since, until, qos, reservations)

  // `jobs` and `since` are left to the caller, which has quicker ways.
  [[nodiscard]] bool passes(const Job& job) const;
  [[nodiscard]] bool isSound() const {
    return jobs.size() <= 100'000 && users.size() + states.size() + names.size() + partitions.size() + accounts.size() +
                                             qos.size() + reservations.size() <=
                                         1000;
  }
};

struct Signal {
  enum class Target : uint8_t { kSteps, kScript, kEverything, kOneStep };

  int32_t number = 0;
  Target target = Target::kSteps;
  uint32_t step = 0;
  BERTH_FIELDS(number, target, step)
};

// How far a call that is about many jobs has got. It is then sent again with this, so that it holds up no other.
struct Progress {
  JobId done = 0;
  JobId lastFamily = 0;  // when it began
  BERTH_FIELDS(done, lastFamily)
};

struct Cancel {
  JobFilter filter;
  std::optional<Signal> signal;  // in place of ending the jobs
  Progress progress;
  BERTH_FIELDS(filter, signal, progress)
};

struct JobUpdate {
  std::optional<std::string> name;
  std::optional<std::string> comment;
  std::optional<Seconds> timeLimit;
  int64_t timeLimitChange = 0;
  std::optional<uint32_t> throttle;
  std::optional<bool> mayRequeue;
  // These are for pending jobs only.
  std::optional<std::string> partitions;
  std::optional<std::string> account;
  std::optional<int32_t> nice;
  std::optional<Seconds> delay;
  std::optional<Dependency> dependency;
  std::optional<Shape> shape;  // the counts and the memory that it sets, and the next four, replace the job's own
  std::optional<std::string> gres;
  std::optional<std::string> constraint;
  std::optional<std::string> requiredNodes;
  std::optional<std::string> excludedNodes;
  std::optional<std::string> qos;
  std::optional<std::string> reservation;
  std::optional<std::string> licenses;
  BERTH_FIELDS(name, comment, timeLimit, timeLimitChange, throttle, mayRequeue, partitions, account, nice, delay,
               dependency, shape, gres, constraint, requiredNodes, excludedNodes, qos, reservation, licenses)
};

struct ChangeJobs {
  enum class Action : uint8_t { kUpdate, kHold, kUserHold, kRelease, kRequeue, kRequeueAndHold, kSuspend, kResume };

  std::vector<Selector> jobs;
  Action action = Action::kUpdate;
  JobUpdate update;
  BERTH_FIELDS(jobs, action, update)
};

// What a listing has beside the job's own record.
struct Extras {
  bool details = false;
  bool start = false;
  bool terms = false;
  BERTH_FIELDS(details, start, terms)
};

// Listings come a page at a time, so that none holds up the controller.
struct ListJobs {
  enum class Source : uint8_t { kQueue, kRecentlyEnded, kHistory };

  JobFilter filter;
  Source source = Source::kQueue;
  Extras extras;
  Bookmark after;
  BERTH_FIELDS(filter, source, extras, after)
};

struct GetScript {
  Selector job;
  BERTH_FIELDS(job)
};

struct DescribeCluster {
  bool withNodes = false;
  uint64_t firstNode = 0;  // they come a page at a time
  BERTH_FIELDS(withNodes, firstNode)
};

struct ChangeNodes {
  enum class Action : uint8_t { kSetReason, kDrain, kDown, kResume };

  Words nodes;
  Action action = Action::kSetReason;
  std::string reason;
  BERTH_FIELDS(nodes, action, reason)
};

struct ChangePartition {
  std::string name;
  PartitionState state = PartitionState::kUp;
  BERTH_FIELDS(name, state)
};

// For the daemon around the core.
struct Administer {
  enum class Action : uint8_t {
    kReconfigure,
    kStopController,
    kStopAll,
    kInvite,
    kRevoke,
    kRotate,
    kCheckConfig,
    kRestartController,
    kRestartAgents
  };

  Action action = Action::kReconfigure;
  Words nodes;
  BERTH_FIELDS(action, nodes)
};

struct Call {
  using Body = std::variant<Unknown, Submit, Await, StartStep, Relinquish, Cancel, ChangeJobs, ListJobs, GetScript,
                            DescribeCluster, ChangeNodes, ChangePartition, Administer, ChangeParties, ChangeReservation,
                            DescribePolicy, Explain, BeginRollout, PatchPiece, Patching, DescribeRollout, ListSteps,
                            MeasureJob, Purge, ChangeMembers, Revise>;

  uint32_t protocol = 0;
  Body body;
  std::string version;
  BERTH_FIELDS(protocol, body, version)
};

struct Done {
  std::string text;
  Words problems;                    // with some of several jobs or nodes
  Words remarks;                     // what only a verbose command shows
  std::optional<Progress> progress;  // if there is more to do
  BERTH_FIELDS(text, problems, remarks, progress)
};

struct Refusal {
  std::string message;
  BERTH_FIELDS(message)
};

struct Submitted {
  JobId job = 0;
  bool isWaiting = false;
  std::string cluster;
  std::string partitions;
  BERTH_FIELDS(job, isWaiting, cluster, partitions)
};

// A job, with what srun needs to start steps in it.
struct Awaited {
  Job job;
  Allocation allocation;
  std::string listenAddress;  // empty for any
  std::string ports;
  std::string mpi;
  Seconds timeLimitUnit = 0;
  Seconds killWait = 0;
  BERTH_FIELDS(job, allocation, listenAddress, ports, mpi, timeLimitUnit, killWait)
};

struct JobPage {
  std::vector<Packed<Job>> jobs;
  std::optional<Bookmark> next;
  Time now = 0;
  BERTH_FIELDS(jobs, next, now)
};

// What an agent last said of its host.
struct Vitals {
  std::string version;
  uint64_t loadPercent = 0;
  Megabytes freeMemory = 0;  // with what the kernel would give up
  std::optional<Power> power;
  BERTH_FIELDS(version, loadPercent, freeMemory, power)
};

struct NodeView {
  NodeRecord record;
  Hardware hardware;
  Words features;
  uint64_t weight = 0;
  Resources used;
  Vitals vitals;
  bool isConnected = false;
  bool isLost = false;
  bool isCompleting = false;
  std::string busyReason;
  bool isReserved = false;
  bool isInMaintenance = false;
  Box<Vnode> vnode;
  std::string comment;
  std::string refusal;  // of what its agent offers
  std::string machine;  // of a login host
  BERTH_FIELDS(record, hardware, features, weight, used, vitals, isConnected, isLost, isCompleting, busyReason,
               isReserved, isInMaintenance, vnode, comment, refusal, machine)
};

struct ClusterView {
  Words settings;  // each Key=Value
  std::vector<PartitionConfig> partitions;
  std::vector<NodeView> nodes;
  bool hasMoreNodes = false;
  Words controllers;  // the active one first; empty if there can be only one
  std::vector<NodeView> logins;
  BERTH_FIELDS(settings, partitions, nodes, hasMoreNodes, controllers, logins)
};

using Reply = std::variant<Unknown, Refusal, Done, Submitted, Awaited, Step, JobPage, ClusterView, PolicyView, Errand,
                           RolloutView, StepPage, RevisionView>;

}  // namespace berth
