#include "daemons/controller/core/admission.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/dependencies.hpp"
#include "daemons/controller/core/parties.hpp"
#include "daemons/controller/core/queue.hpp"
#include "daemons/controller/core/reservations.hpp"
#include "daemons/controller/core/waiters.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::controller {
namespace {

using Hosts = sched::Scheduler::Hosts;

constexpr size_t kTextLimit = 1024;
constexpr std::string_view kOverLimit =
    "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";
constexpr size_t kDetailsLimit = 32768;
constexpr size_t kCorrespondingLimit = 100'000;

std::string tokenOf(const Caller& caller, const Submit& call) {
  return fmt::format("{}/{}", call.token, caller.user.uid);
}

bool hasCondition(const Dependency& dependency, Condition::Kind kind) {
  return std::ranges::count(dependency.conditions, kind, &Condition::kind) > 0;
}

// Finds the part of the request that is at fault, by leaving the others out.
std::string whyItCannotRun(const Cluster& cluster, const Request& request, const PartitionConfig& partition) {
  const Shape& shape = request.shape;
  const auto fails = [&](const Shape& part) {
    return !cluster.scheduler->couldRun({.shape = part}, partition, Hosts::kAllAtAnyTime);
  };
  if (cluster.scheduler->couldRun(request, partition, Hosts::kAllAtAnyTime)) {
    return fmt::format(
        "Requested time limit is invalid (missing or exceeds some limit): reservations never leave enough nodes of "
        "partition {} free for {}; give a shorter --time, or a --reservation",
        partition.name, request.timeLimit == kUnlimited ? "ever" : formatDuration(request.timeLimit));
  }
  if (!fails(shape)) {
    return request.reservation.empty() || !cluster.scheduler->couldRun({.shape = shape, .licenses = request.licenses},
                                                                       partition, Hosts::kAllAtAnyTime)
               ? fmt::format(
                     "Invalid license specification: too few nodes of partition {} can have {}; see `scontrol show "
                     "licenses`",
                     partition.name, formatGres(request.licenses))
               : fmt::format(
                     "Requested node configuration is not available: reservation {} has too few fitting nodes in "
                     "partition {}",
                     request.reservation, partition.name);
  }
  const std::string nowhere = fmt::format("no node of partition {}", partition.name);
  if (fails({.minNodes = shape.minNodes})) {
    return fmt::format("Node count specification invalid: partition {} cannot give {} nodes; see `sinfo`",
                       partition.name, shape.fewestNodes());
  }
  if (fails({.constraint = shape.constraint})) {
    return fmt::format("Invalid feature specification: {} has {}", nowhere, printable(shape.constraint));
  }
  if (fails({.gres = shape.gres, .gpuType = shape.gpuType, .gpus = shape.gpus, .gpusPerTask = shape.gpusPerTask})) {
    return fmt::format(
        "Invalid generic resource (gres) specification: partition {} has too few; see `sinfo -o '%N %G'`",
        partition.name);
  }
  if (fails({.memoryPerNode = shape.memoryPerNode, .memoryPerCpu = shape.memoryPerCpu})) {
    return fmt::format("Requested node configuration is not available: {} has that much memory; see `sinfo -o '%N %m'`",
                       nowhere);
  }
  return fmt::format(
      "Requested node configuration is not available: partition {} cannot give {} CPUs in that shape; see `sinfo -Nl`",
      partition.name, shape.cpuCount());
}

Megabytes memoryLimitOf(const Cluster& cluster, const PartitionConfig& partition) {
  return partition.maxMemoryPerNode > 0 ? partition.maxMemoryPerNode : cluster.settings().maxMemoryPerNode;
}

// On a node, if it is spread evenly.
bool asksForMore(const Shape& shape, Megabytes limit) {
  const auto each = [&](uint64_t count) { return std::max<uint64_t>(count / shape.fewestNodes(), 1); };
  return shape.memoryPerNode.value_or(0) > limit || shape.memoryPerNode == 0U ||
         shape.memoryPerCpu > limit / each(shape.cpuCount()) || shape.memoryPerGpu > limit / each(shape.gpuCount());
}

// Empty if it is welcome.
std::string objection(const Cluster& cluster, const Caller& caller, const Request& request,
                      const PartitionConfig& partition, uint64_t newTasks) {
  const auto isAllowed = [&](const std::string& group) {
    return std::ranges::count(partition.allowedGroups, group) > 0;
  };
  const Megabytes memoryLimit = memoryLimitOf(cluster, partition);
  const Shape& shape = request.shape;
  if (!partition.takesJobs()) {
    return fmt::format("Required partition not available (inactive or drain): {}", partition.name);
  }
  if (!partition.machine.empty() && !request.isBatch) {
    return fmt::format("partition {} takes only batch jobs, whose scripts start programs with aprun", partition.name);
  }
  if (!partition.allowedGroups.empty() && std::ranges::none_of(caller.groups, isAllowed) &&
      roleOf(cluster, caller) == Role::kUser) {
    return fmt::format("User's group not permitted to use this partition: {} is for {}", partition.name,
                       join(partition.allowedGroups, ", "));
  }
  if (partition.maxTime != kUnlimited &&
      (request.timeLimit == kUnlimited || request.timeLimit > roundedLimit(cluster, partition.maxTime))) {
    return fmt::format("Requested time limit is invalid (missing or exceeds some limit): partition {} allows {}",
                       partition.name, formatDuration(partition.maxTime));
  }
  if (memoryLimit > 0 && asksForMore(shape, memoryLimit)) {
    return fmt::format("Memory required by task is not available: partition {} allows {} a node", partition.name,
                       formatMemory(memoryLimit));
  }
  if (!partition.allowedAccounts.empty() && std::ranges::count(partition.allowedAccounts, request.account) == 0) {
    return fmt::format("Invalid account or account/partition combination specified: {} is for {}", partition.name,
                       join(partition.allowedAccounts, ", "));
  }
  if (!partition.allowedQos.empty() && std::ranges::count(partition.allowedQos, request.qosName()) == 0) {
    return fmt::format("Invalid qos specification: partition {} is for {}", partition.name,
                       join(partition.allowedQos, ", "));
  }
  if (!cluster.scheduler->couldRun(request, partition, Hosts::kAll)) {
    return whyItCannotRun(cluster, request, partition);
  }
  const std::optional<sched::Restraint> limit = cluster.scheduler->objection(request, partition, newTasks);
  return !limit ? ""
                : fmt::format("{}: {} is {}, and the job would make it {}", kOverLimit, limit->name, limit->limit,
                              limit->needed + (limit->measure == kSubmitted ? limit->used : 0));
}

void requireKnownLicenses(const Cluster& cluster, const Request& request) {
  for (const Gres& wanted : request.licenses) {
    const uint64_t most = mostOf(cluster, wanted.name);
    if (wanted.count == 0 || wanted.count > most ||
        std::ranges::count(request.licenses, wanted.name, &Gres::name) > 1) {
      throw Error("Invalid license specification: a job can have {} of {:.80}; see `scontrol show licenses`", most,
                  printable(wanted.name));
    }
  }
}

const PartitionConfig& partitionNamed(const Cluster& cluster, const std::string& name) {
  const PartitionConfig* partition = cluster.findPartition(name);
  if (partition == nullptr) {
    throw Error("Invalid partition name specified: '{:.80}'; sinfo lists the partitions", printable(name));
  }
  return *partition;
}

// The defaults are those of the first partition.
Request completeRequest(const Cluster& cluster, const Caller& caller, const Submit& call) {
  const Settings& settings = cluster.settings();
  Request request = call.request;
  request.user = caller.user;
  request.listedGroup.clear();
  request.isByAdmin = false;
  request.mayRequeue = request.isBatch && call.mayRequeue.value_or(settings.jobRequeue);
  const auto byDefault = std::ranges::find(cluster.config->partitions, true, &PartitionConfig::isDefault);
  if (request.partitions.empty() && byDefault != cluster.config->partitions.end()) {
    request.partitions = byDefault->name;
  }
  const PartitionConfig& first = partitionNamed(cluster, splitFields(request.partitions, ',')[0]);
  requireShort("account", request.account);
  entitle(cluster, caller, request);
  Seconds limit = first.defaultTime != kUnlimited ? first.defaultTime : first.maxTime;
  if (const Seconds longest = longestFor(cluster, request).first; longest != kUnlimited) {
    limit = limit == kUnlimited ? longest : std::min(limit, longest);
  }
  request.timeLimit = roundedLimit(cluster, call.timeLimit.value_or(limit));
  if (!request.shape.asksForMemory()) {
    const bool hasOwn = first.defaultMemoryPerCpu + first.defaultMemoryPerNode > 0;
    Megabytes perNode = hasOwn ? first.defaultMemoryPerNode : settings.defaultMemoryPerNode;
    perNode = perNode == 0 ? memoryLimitOf(cluster, first) : perNode;
    request.shape.memoryPerCpu = hasOwn ? first.defaultMemoryPerCpu : settings.defaultMemoryPerCpu;
    request.shape.memoryPerNode =
        perNode > 0 && request.shape.memoryPerCpu == 0 ? std::optional(perNode) : std::nullopt;
  }
  fitToPartitions(cluster, caller, request, call.array ? call.array->places.size() : 1);
  return request;
}

void requireWithinLimits(const Cluster& cluster, const Submit& call, const Job& job) {
  const Settings& settings = cluster.settings();
  requireShort("name", call.name);
  requireShort("token", call.token);
  if (job.details.bytes.size() > kDetailsLimit || call.payload.script.size() > kScriptLimit) {
    throw Error("a job is over the limit of {} MiB for its script, or {} KiB for its paths and comment",
                kScriptLimit >> 20, kDetailsLimit >> 10);
  }
  if (call.delay > kDurationLimit || call.details.mailUser.starts_with('-')) {
    throw Error("the job's --begin or --mail-user is not valid");
  }
  if (cluster.jobs.size() >= settings.maxJobCount) {
    throw Error("Resource temporarily unavailable: the queue has its MaxJobCount of {} jobs; try again later",
                settings.maxJobCount);
  }
  if (call.array && (call.array->last >= settings.maxArraySize || !call.request.isBatch)) {
    throw Error("Invalid job array specification: task ids have to be below MaxArraySize, {}", settings.maxArraySize);
  }
  if (call.array) {
    requireSplittable(cluster, *call.array, call.dependency);
  }
}

}  // namespace

uint64_t mostOf(const Cluster& cluster, const std::string& license) {
  uint64_t most = 0;
  for (const LicenseConfig& instance : cluster.config->licenses) {
    most = instance.name == license ? std::max(most, instance.count) : most;
  }
  return most;
}

void requireKnownNodes(const Cluster& cluster, const Shape& shape) {
  for (const std::string* list : {&shape.requiredNodes, &shape.excludedNodes}) {
    for (const std::string& name : expandHosts(*list, (2 * cluster.nodes.size()) + 1000)) {
      if (cluster.config->nodesFor(name).empty()) {
        throw Error("Invalid node name specified: {}", printable(name));
      }
    }
  }
}

void requireSplittable(const Cluster& cluster, const ArrayPart& array, const Dependency& dependency) {
  const uint64_t tasks = hasCondition(dependency, Condition::Kind::kAfterCorresponding) ? array.places.size() : 0;
  if (tasks * dependency.conditions.size() > kCorrespondingLimit ||
      (tasks > 1 && cluster.jobs.size() + tasks > cluster.settings().maxJobCount)) {
    throw Error(
        "Job dependency problem: aftercorr makes a job of each task, and so is for up to {}, within MaxJobCount",
        kCorrespondingLimit);
  }
}

void requireShort(std::string_view what, std::string_view text) {
  if (text.size() > kTextLimit || printable(text) != text) {
    throw Error("a job's {} is over the limit of {} bytes, or has control characters", what, kTextLimit);
  }
}

Seconds roundedLimit(const Cluster& cluster, Seconds limit) {
  const Seconds unit = cluster.settings().timeLimitUnit;
  return (std::min(limit, kDurationLimit) + unit - 1) / unit * unit;
}

void fitToPartitions(const Cluster& cluster, const Caller& caller, Request& request, uint64_t newTasks) {
  if (const auto [longest, whose] = longestFor(cluster, request);
      longest != kUnlimited &&
      (request.timeLimit == kUnlimited || request.timeLimit > roundedLimit(cluster, longest))) {
    throw Error("{}: {} is {}", kOverLimit, whose, formatDuration(longest));
  }
  requireKnownLicenses(cluster, request);
  requireAccess(cluster, caller, request);
  requireShort("list of partitions", request.partitions);
  requireKnownNodes(cluster, request.shape);
  satisfies({}, request.shape.constraint);  // throws if it is malformed
  Words kept;
  std::string lastObjection = "Invalid partition name specified";
  std::set<std::string> seen;
  for (const std::string& name : split(request.partitions, ',')) {
    if (!seen.insert(name).second) {
      continue;
    }
    if (std::string problem = objection(cluster, caller, request, partitionNamed(cluster, name), newTasks);
        problem.empty()) {
      kept.push_back(name);
    } else {
      lastObjection = std::move(problem);
    }
  }
  if (kept.empty()) {
    throw Error("{}", lastObjection);
  }
  request.partitions = join(kept, ",");
}

void splitIfCorresponding(Cluster& cluster, Job& job) {
  while (job.array && !job.array->isOneTask() && job.dependency &&
         hasCondition(*job.dependency, Condition::Kind::kAfterCorresponding)) {
    splitOff(cluster, job, job.array->places.lowest(1));
  }
}

std::optional<JobId> findSubmission(Cluster& cluster, const Caller& caller, const Submit& call) {
  return cluster.records.findToken(tokenOf(caller, call));
}

Submitted submit(Cluster& cluster, ClientId client, const Caller& caller, const Submit& call) {
  if (const std::optional<JobId> earlier = findSubmission(cluster, caller, call)) {
    return {*earlier};
  }
  Job job{.id = cluster.lastJobId + 1,
          .name = call.name,
          .request = Interned(completeRequest(cluster, caller, call)),
          .details = pack(call.details),
          .submitted = cluster.now.wall,
          .hold = call.isHeld ? Reason::kHeldByUser : Reason::kNone};
  requireWithinLimits(cluster, call, job);
  requirePossible(cluster, call.dependency, job.id);
  if (job.request->nice < 0) {
    authorize(cluster, caller, Role::kOperator, "submit a job with a negative --nice");
  }
  if (call.isTrial) {
    return {.isWaiting = !cluster.scheduler->wouldStart(*job.request, nullptr)};
  }
  job.begin = call.delay == 0 ? 0 : cluster.now.wall + static_cast<Time>(call.delay);
  job.dependency = call.dependency.conditions.empty() ? Box<Dependency>() : call.dependency;
  if (call.array) {
    job.array = *call.array;
    job.array->id = job.id;
    // Its tasks have one name too.
    job.array->throttle = hasCondition(call.dependency, Condition::Kind::kSingleton) ? 1 : job.array->throttle;
  }
  cluster.lastJobId = job.id;
  cluster.records.saveToken(tokenOf(caller, call), job.id, cluster.now.wall);
  if (job.request->isBatch) {
    cluster.records.savePayload(job.id, call.payload);
  } else {
    setOwner(cluster, job.id, client);
  }
  Job& added = addJob(cluster, std::move(job));
  cluster.scheduler->countSubmitted(*added.request, static_cast<int64_t>(added.taskCount()));
  cluster.tally.submitted += added.taskCount();
  cluster.unsaved.insert(added.id);
  cluster.toConsider.push_back(added.id);
  splitIfCorresponding(cluster, added);
  return {added.id};
}

}  // namespace berth::controller
