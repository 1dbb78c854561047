#pragma once

#include <deque>

#include "daemons/controller/core/job_table.hpp"
#include "daemons/controller/core/membership.hpp"
#include "daemons/scheduler/scheduler.hpp"
#include "daemons/store/records.hpp"
#include "daemons/wire/orders.hpp"

// The state of the controller's core. core.hpp has the events that change it.
namespace berth::controller {

struct Now {
  Time wall = 0;
  double steady = 0;  // seconds on a clock that is never set
};

// One command's connection.
using ClientId = uint64_t;

struct Mail {
  std::string address;
  std::string subject;
};

// What the core wants done. None of it may happen before the records are committed.
struct Actions {
  std::vector<std::pair<ClientId, Reply>> replies;
  std::vector<std::pair<std::string, Order>> orders;  // by host, as are the next
  std::vector<std::pair<std::string, Downward>> messages;
  std::vector<Mail> mails;
  Words events;  // for the log
  Words warnings;
};

// Or a login host, which has the first share of each job that it holds, and is no part of the scheduler.
struct Node {
  const NodeConfig* config = nullptr;
  NodeRecord record;
  Hardware hardware;  // what the configuration makes of the detected one
  Vitals vitals;
  bool isConnected = false;
  bool isLost = false;
  double lostAt = 0;
  std::string busyReason;  // while it is past a load threshold
  bool isBeingPatched = false;
  std::map<JobId, size_t> shares;  // each job's index for this node
  std::set<Attempt> strays;        // nothing starts here until they are gone

  bool isLogin = false;
  std::string inventoryProblem;
  std::string refusal;     // of what its agent offers
  bool isShutOut = false;  // by that

  // The one whose agent it belongs to.
  [[nodiscard]] const std::string& host() const { return config->vnode ? config->vnode->host : record.name; }
  [[nodiscard]] bool isInService() const {
    return isConnected && strays.empty() && record.closedBy == NodeRecord::Closer::kNobody;
  }
  // Empty unless it starts no job for a while.
  [[nodiscard]] std::string whyBusy() const { return isBeingPatched ? "it is being patched" : busyReason; }
};

// What its login hosts make of a machine's vnodes.
struct MachineService {
  bool isConnected = false;
  bool isLost = false;
  bool takesJobs = false;

  bool operator==(const MachineService&) const = default;
};

// The jobs of an array that are in the queue.
struct Family {
  std::map<uint32_t, JobId> singles;  // by task
  std::set<JobId> groups;
  std::set<JobId> throttled;
  size_t running = 0;
};

// A call that is answered when its job gets further.
struct Waiter {
  ClientId client = 0;
  std::string address;
  std::variant<Await, StartStep> call;
};

// The srun or salloc that a job lasts as long as.
struct Owner {
  ClientId client = 0;  // zero while it is out of touch
  double deadline = 0;
};

// An sstat that waits for the nodes.
struct Inquiry {
  ClientId client = 0;
  double deadline = 0;
  std::set<std::string> awaited;
  std::map<uint32_t, StepRecord> steps;
};

// Since this controller began.
struct Tally {
  uint64_t submitted = 0;
  uint64_t started = 0;
  std::array<uint64_t, kJobStates> ended{};
};

struct Cluster {
  // A job or a whole array, or with a task number that one task.
  using Target = std::pair<JobId, int64_t>;
  static constexpr int64_t kWhole = -1;

  Records& records;
  uint32_t ownUid = 0;
  Now now;
  std::unique_ptr<Config> configured;
  Membership members;
  std::unique_ptr<Config> config;  // what comes of those two
  bool needsLayout = false;        // it no longer does
  std::unique_ptr<sched::Scheduler> scheduler;
  std::vector<Node> nodes;  // as in the configuration
  std::map<std::string, Node> logins;
  std::map<std::string, MachineService> machineServices;
  std::map<std::string, PartitionState> configuredStates;
  std::map<std::string, Reservation> reservations;  // with their nodes chosen
  Time reservationAlarm = kNever;
  bool hasNewHardware = false;
  std::set<std::string> accountsWithUsers;
  Words expiredUsage;  // the records that are yet to be deleted

  JobId lastJobId = 0;
  JobTable jobs;  // until they have ended and given back their nodes
  std::map<JobId, Family> families;
  std::map<Target, std::set<JobId>> dependents;
  size_t lostDependents = 0;                  // jobs that have gone, and may still be among those
  std::map<JobId, std::set<Target>> stirred;  // what has happened to the jobs that one depends on
  std::optional<std::set<std::tuple<uint32_t, size_t, JobId, JobId>>> byName;  // made when first needed
  std::deque<JobId> toConsider;
  std::set<JobId> unsaved;
  std::set<JobId> loosened;  // jobs that have met conditions which their saved record still has

  std::multimap<JobId, Waiter> waiters;
  std::map<JobId, Owner> owners;
  std::set<std::pair<ClientId, JobId>> interests;  // in both of those
  std::map<uint64_t, Inquiry> inquiries;
  uint64_t lastInquiry = 0;

  // An entry that no longer applies does nothing when its time comes.
  std::set<std::pair<Time, JobId>> jobAlarms;
  std::set<std::pair<double, JobId>> ownerAlarms;
  std::set<std::pair<double, std::string>> nodeAlarms;
  bool hasMoreToStart = false;
  bool hasBegun = false;

  Words controllers;  // see ClusterView
  Tally tally;
  Actions actions;

  [[nodiscard]] const Settings& settings() const { return config->settings; }
  [[nodiscard]] Job* findJob(JobId id) const { return jobs.find(id); }
  Node* findNode(std::string_view name);
  Node* findNodeOrLogin(const std::string& name);
  // What a host's agent speaks for: itself or its NUMA nodes. Nothing if it only relays.
  std::vector<Node*> nodesOf(const std::string& host);
  // The first of those.
  Node* findHost(const std::string& host);
  // All on the same computer.
  std::vector<Node*> nodesOf(const Vnode& vnode);
  // Where the keeper of the job's share on that node is. Null if that share has none.
  Node* keeperOf(const Job& job, const std::string& node);
  [[nodiscard]] size_t indexOf(const Node& node) const { return static_cast<size_t>(&node - nodes.data()); }
  [[nodiscard]] PartitionConfig* findPartition(std::string_view name) const;

  // The records, with every change so far in them.
  Records& savedRecords();
  // Lost if the node is not connected. It is told what it missed when it registers.
  void order(const std::string& node, const Job& job, Order::Body body);
  void order(const Node& node, const Attempt& attempt, Order::Body body);
};

enum class Role : uint8_t { kUser, kOperator, kAdmin };

Role roleOf(const Cluster& cluster, const Caller& caller);
// Throws unless the caller has the role, and otherwise logs what they do.
void authorize(Cluster& cluster, const Caller& caller, Role needed, const std::string& deed);
// The same, but a job's owner needs no role.
void authorize(Cluster& cluster, const Caller& caller, const Job& job, std::string_view deed);

}  // namespace berth::controller
