#pragma once

#include <variant>

#include "daemons/model/job.hpp"
#include "daemons/model/node.hpp"
#include "daemons/wire/orders.hpp"

// What passes between berth-plugins, in which alone plugins run, and those that it works for.
namespace berth {

// What one task has now, or has used so far.
struct TaskReading {
  uint64_t userTime = 0;
  uint64_t systemTime = 0;
  uint64_t resident = 0;
  uint64_t mapped = 0;
  uint64_t faults = 0;
  uint64_t read = 0;
  uint64_t written = 0;
  uint64_t megahertz = 0;
  BERTH_FIELDS(userTime, systemTime, resident, mapped, faults, read, written, megahertz)
};

// Running totals of a whole node, which never wrap.
struct NodeReading {
  uint64_t energy = 0;
  uint64_t packetsIn = 0;
  uint64_t packetsOut = 0;
  uint64_t bytesIn = 0;
  uint64_t bytesOut = 0;
  uint64_t reads = 0;
  uint64_t bytesRead = 0;
  uint64_t writes = 0;
  uint64_t bytesWritten = 0;
  BERTH_FIELDS(energy, packetsIn, packetsOut, bytesIn, bytesOut, reads, bytesRead, writes, bytesWritten)
};

// From the agent to its gatherer.
struct GathererSetup {
  Words plugins;  // a file for each series, or nothing
  std::string counterRoot;
  std::string ledgerFile;
  Seconds nodeInterval = 0;
  BERTH_FIELDS(plugins, counterRoot, ledgerFile, nodeInterval)
};

// And back: that a plugin has failed, or works again, or what the node draws.
struct GathererNews {
  Series series = Series::kTask;
  std::string problem;
  std::optional<Power> power;
  BERTH_FIELDS(series, problem, power)
};

// With all their descendants.
struct TaskRoots {
  std::vector<int32_t> processes;
  BERTH_FIELDS(processes)
};

// From a keeper to the gatherer.
struct Gather {
  // A keeper that wants node series asks this often at least, so that no counter wraps twice.
  static constexpr double kLongestPause = 60;

  SeriesSet series = 0;
  Attempt attempt;
  uint64_t cpus = 0;  // none while it is suspended
  bool isLast = false;
  int32_t parent = 0;  // of all the roots
  std::vector<TaskRoots> tasks;
  std::string cgroup;
  BERTH_FIELDS(series, attempt, cpus, isLast, parent, tasks, cgroup)
};

struct Gathered {
  SeriesSet series = 0;  // that could be read
  std::vector<TaskReading> tasks;
  std::optional<TaskReading> cgroup;
  NodeReading node;
  uint64_t jobEnergy = 0;
  uint64_t timesShared = 0;  // rises with each reading at which the job is not alone
  std::string problem;
  BERTH_FIELDS(series, tasks, cgroup, node, jobEnergy, timesShared, problem)
};

// From a keeper to its job's profiler, first.
struct ProfilerSetup {
  std::string plugin;
  std::string folder;
  bool makesUserFolder = false;  // as root
  User user;
  std::vector<uint32_t> groups;
  Attempt attempt;
  Time submitted = 0;
  std::string node;
  BERTH_FIELDS(plugin, folder, makesUserFolder, user, groups, attempt, submitted, node)
};

struct ProfileStart {
  uint32_t nodeIndex = 0;
  uint64_t tasks = 0;
  uint64_t cpusPerTask = 0;
  BERTH_FIELDS(nodeIndex, tasks, cpusPerTask)
};

// These two have totals, so that losing one loses no sum.
struct TaskSample {
  uint32_t task = 0;
  TaskReading reading;
  BERTH_FIELDS(task, reading)
};

struct NodeSample {
  SeriesSet series = 0;
  NodeReading reading;
  bool isShared = false;
  BERTH_FIELDS(series, reading, isShared)
};

struct ProfileEnd {
  BERTH_FIELDS()
};

// The profiler answers only with the text of a problem.
struct ProfileEvent {
  using Body = std::variant<ProfileEnd, ProfileStart, TaskSample, NodeSample>;

  uint32_t step = 0;
  uint64_t microseconds = 0;  // since the boot
  Body body;
  BERTH_FIELDS(step, microseconds, body)
};

// From the controller. The answer is empty once they are durable, and otherwise the problem.
struct Completions {
  std::string plugin;
  std::string location;
  std::string cluster;
  std::vector<Packed<Job>> jobs;
  BERTH_FIELDS(plugin, location, cluster, jobs)
};

// A step's tasks process adds one to a file of its keeper's for each task that starts, and each child that ends.
struct TaskEvent {
  uint32_t task = 0;
  int32_t process = 0;
  uint64_t microseconds = 0;
  std::optional<TaskReading> used;  // at the end; `resident` is the peak
  int32_t status = 0;
  BERTH_FIELDS(task, process, microseconds, used, status)
};

// The input of berth-plugins when it takes an inventory, or makes or releases claims.
struct MachineTask {
  MachineAccess access;
  std::string protocol;
  Attempt attempt;
  std::string user;
  std::vector<Place> places;
  uint64_t session = 0;
  std::vector<uint64_t> claims;  // to release
  BERTH_FIELDS(access, protocol, attempt, user, places, session, claims)
};

}  // namespace berth
