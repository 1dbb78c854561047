#include "daemons/commands/show/scontrol_show.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "daemons/commands/show/job_query.hpp"
#include "daemons/commands/show/job_text.hpp"
#include "daemons/commands/show/node_text.hpp"
#include "daemons/host/users.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::commands {
namespace {

void printRecord(Words lines, bool isOneLine) {
  std::erase(lines, "");
  std::ranges::transform(lines, lines.begin(), printable);
  fmt::print("{}\n{}", join(lines, isOneLine ? " " : "\n   "), isOneLine ? "" : "\n");
}

std::string lineIf(const char* key, const std::string& value) {
  return value.empty() ? "" : fmt::format("{}={}", key, value);
}
std::string listOr(const Words& list, const char* otherwise) { return list.empty() ? otherwise : join(list, ","); }
std::string countOrUnlimited(uint64_t count) { return count == 0 ? "UNLIMITED" : std::to_string(count); }

std::string arrayWords(const Job& job) {
  if (!job.array) {
    return "";
  }
  return fmt::format("ArrayJobId={} ArrayTaskId={} {}", job.array->id, job.array->text(),
                     job.array->throttle == 0 ? "" : fmt::format("ArrayTaskThrottle={} ", job.array->throttle));
}

Words describe(const JobRow& row) {
  const Request& request = row.request();
  const Shape& shape = row.shape();
  const Details details = row.details();
  const uint64_t cpusPerTask = std::max<uint64_t>(shape.cpusPerTask, 1);
  return {
      fmt::format("JobId={} {}JobName={}", row->id, arrayWords(*row.job), row->name),
      fmt::format("UserId={}({}) GroupId={}({})", request.user.name, request.user.uid, groupName(request.user.gid),
                  request.user.gid),
      fmt::format("Priority={} Nice={} Account={} QOS={}", row.priority(), request.nice, orNull(request.account),
                  request.qosName()),
      fmt::format("JobState={} Reason={} Dependency={}", nameOf(row->shownState()),
                  replaceAll(nameOf(row->reason), " ", "_"), orNull(row->dependency ? row->dependency->text() : "")),
      fmt::format("Requeue={:d} Restarts={} BatchFlag={:d} ExitCode={}", request.mayRequeue, row->restarts,
                  request.isBatch, row.exitCode()),
      fmt::format("RunTime={} TimeLimit={}", formatDuration(row->elapsed(row.now)),
                  limitText(request.timeLimit, formatDuration)),
      fmt::format("SubmitTime={} EligibleTime={}", formatTime(row->submitted), formatTime(row.eligible())),
      fmt::format("StartTime={} EndTime={}", timeOr(row.expectedStart(), "Unknown"),
                  timeOr(row.expectedEnd(), "Unknown")),
      fmt::format("Partition={} AllocNode:Sid={}:0", row.partition(), details.submitHost),
      fmt::format("ReqNodeList={} ExcNodeList={}", orNull(shape.requiredNodes), orNull(shape.excludedNodes)),
      "NodeList=" + row.nodeList(),
      lineIf("SchedNodeList", row.expectedNodes()),
      row->run && row->run->preemption
          ? fmt::format("PreemptTime={} PreemptedBy={}", formatTime(row->run->preemption->time), row.preemptor())
          : "",
      lineIf("SuspendTime", row->isSuspended() ? formatTime(row->run->suspendedAt) : ""),
      lineIf("Reservation", request.reservation),
      lineIf("Licenses", row.licenses()),
      lineIf("BatchHost", row->run ? row->run->shares.at(0).node : ""),
      fmt::format("NumNodes={} NumCPUs={} NumTasks={} CPUs/Task={}", row.nodes(), row.cpus(), shape.taskCount(),
                  cpusPerTask),
      "TRES=" + (row->run ? row.heldTres() : row.wantedTres()),
      fmt::format("MinCPUsNode={} MinMemory{}={}", row.leastCpus(), shape.memoryPerCpu > 0 ? "CPU" : "Node",
                  formatMemory(row.leastMemory())),
      "Features=" + orNull(shape.constraint),
      fmt::format("OverSubscribe={}", shape.isExclusive ? "NO" : "OK"),
      "Command=" + orNull(details.command),
      "WorkDir=" + details.workFolder,
      lineIf("SystemComment", row->note ? *row->note : ""),
      lineIf("Comment", details.comment),
      lineIf("WCKey", details.wckey),
      lineIf("StdErr", row.file(2)),
      lineIf("StdIn", row.file(0)),
      lineIf("StdOut", row.file(1)),
      lineIf("TresPerNode", shape.gres.empty() ? "" : row.gresPerNode()),
      lineIf("MailUser", details.mailUser)};
}

std::string tresOf(uint64_t cpus, Megabytes memory, const std::vector<Gres>& gres) {
  std::string text = cpus == 0 ? "" : fmt::format("cpu={}", cpus);
  text += memory == 0 ? "" : ",mem=" + formatMemory(memory);
  for (const Gres& each : gres) {
    text += fmt::format(",gres/{}{}{}={}", each.name, each.type.empty() ? "" : ":", each.type, each.count);
  }
  return text;
}

Words describe(const NodeView& node, const Words& partitions) {
  const Hardware& hardware = node.hardware;
  const NodeRecord& record = node.record;
  const std::optional<Power>& power = node.vitals.power;
  const std::string features = orNull(join(node.features, ","));
  return {
      fmt::format("NodeName={} CoresPerSocket={}", record.name, hardware.coresPerSocket),
      fmt::format("CPUAlloc={0} CPUEfctv={1} CPUTot={1} CPULoad={2}.{3:02}", node.used.cpus.size(), hardware.cpus,
                  node.vitals.loadPercent / 100, node.vitals.loadPercent % 100),
      "AvailableFeatures=" + features,
      "ActiveFeatures=" + features,
      "Gres=" + orNull(formatGres(hardware.gres)),
      fmt::format("NodeAddr={0} NodeHostName={0} Version={1}", record.name, orNull(node.vitals.version)),
      fmt::format("RealMemory={} AllocMem={} FreeMem={} Sockets={}", hardware.memory, node.used.memory,
                  node.vitals.freeMemory, hardware.sockets),
      fmt::format("State={} ThreadsPerCore={} Weight={}", stateWithFlags(node), hardware.threadsPerCore, node.weight),
      lineIf("Partitions", join(partitions, ",")),
      "CfgTRES=" + tresOf(hardware.cpus, hardware.memory, hardware.gres),
      "AllocTRES=" + tresOf(node.used.cpus.size(), node.used.memory, node.used.gresCounts()),
      power ? fmt::format("CurrentWatts={} AveWatts={} ConsumedJoules={}", power->watts, power->averageWatts,
                          power->joules)
            : "",
      lineIf("Reason", reasonOf(node) + (record.reasonTime == 0 ? ""
                                                                : fmt::format(" [{}@{}]", record.reasonUser,
                                                                              formatTime(record.reasonTime))))};
}

}  // namespace

void showJobs(Client& client, const std::string& which, bool isOneLine) {
  const JobFilter filter{Selector::parseList(which)};
  JobList list = JobList::fetch(client, filter, {.details = true, .start = true}, ListJobs::Source::kRecentlyEnded);
  list.dropEarlierAttempts();
  if (list.jobs.empty() && !which.empty()) {
    throw Error("Invalid job id specified");
  }
  if (list.jobs.empty()) {
    fmt::print("No jobs in the system\n");
  }
  std::ranges::sort(list.jobs, {}, &Job::id);
  for (const Job& job : list.jobs) {
    printRecord(describe({&job, list.now}), isOneLine);
  }
}

void showNodes(Client& client, const std::string& which, bool isOneLine) {
  const auto cluster = client.describeNodes();
  std::map<std::string, Words> partitions;
  for (const PartitionConfig& partition : cluster.partitions) {
    for (const std::string& name : expandHosts(partition.nodes)) {
      partitions[name].push_back(partition.name);
    }
  }
  for (const NodeView* node :
       which.empty() ? std::vector<const NodeView*>() : nodesNamed(cluster, expandHosts(which))) {
    printRecord(describe(*node, partitions[node->record.name]), isOneLine);
  }
  for (size_t i = 0; which.empty() && i < cluster.nodes.size(); ++i) {
    printRecord(describe(cluster.nodes[i], partitions[cluster.nodes[i].record.name]), isOneLine);
  }
}

void showPartitions(Client& client, const std::string& which, bool isOneLine) {
  const auto cluster = client.describeNodes();
  if (!which.empty() && std::ranges::count(cluster.partitions, which, &PartitionConfig::name) == 0) {
    throw Error("Partition {} not found", printable(which));
  }
  for (const PartitionConfig& partition : cluster.partitions) {
    if (!which.empty() && partition.name != which) {
      continue;
    }
    const Words nodes = expandHosts(partition.nodes);
    uint64_t cpus = 0;
    for (const std::string& name : nodes) {
      cpus += findNode(cluster, name).hardware.cpus;
    }
    const bool isPerCpu = partition.defaultMemoryPerCpu > 0;
    printRecord(
        {"PartitionName=" + partition.name,
         fmt::format("AllowGroups={} AllowAccounts={} AllowQos={}", listOr(partition.allowedGroups, "ALL"),
                     listOr(partition.allowedAccounts, "ALL"), listOr(partition.allowedQos, "ALL")),
         fmt::format("Default={}", partition.isDefault ? "YES" : "NO"),
         "DefaultTime=" + (partition.defaultTime == kUnlimited ? "NONE" : formatDuration(partition.defaultTime)),
         fmt::format("MaxNodes={} MaxTime={} MinNodes={}", countOrUnlimited(partition.maxNodes),
                     limitText(partition.maxTime, formatDuration), partition.minNodes),
         "Nodes=" + orNull(partition.nodes),
         fmt::format("PriorityJobFactor={} PriorityTier={}", partition.priority, partition.tier),
         fmt::format("GraceTime={} PreemptMode={}", partition.graceTime,
                     nameOf(std::max(partition.preemptMode, PreemptMode::kOff))),
         fmt::format("State={} TotalCPUs={} TotalNodes={}", nameOf(partition.state), cpus, nodes.size()),
         fmt::format("DefMemPer{}={} MaxMemPerNode={}", isPerCpu ? "CPU" : "Node",
                     countOrUnlimited(isPerCpu ? partition.defaultMemoryPerCpu : partition.defaultMemoryPerNode),
                     countOrUnlimited(partition.maxMemoryPerNode))},
        isOneLine);
  }
}

void showReservations(Client& client, const std::string& which, bool isOneLine) {
  auto views = client.ask<PolicyView>(DescribePolicy{DescribePolicy::Part::kReservations}).reservations;
  std::erase_if(views, [&](const ReservationView& view) { return !which.empty() && view.reservation.name != which; });
  if (views.empty() && !which.empty()) {
    throw Error("Reservation {} not found", printable(which));
  }
  if (views.empty()) {
    fmt::print("No reservations in the system\n");
  }
  for (const auto& [reservation, next, isActive, cpus] : views) {
    const std::string flags =
        fmt::format("{},{},{},{}", reservation.isMaintenance ? "MAINT" : "", reservation.isMagnetic ? "MAGNETIC" : "",
                    reservation.ignoresJobs ? "IGNORE_JOBS" : "", reservation.mayOverlap ? "OVERLAP" : "");
    printRecord({fmt::format("ReservationName={} StartTime={} EndTime={} Duration={}", reservation.name,
                             formatTime(next.begin), timeOr(next.end == kNever ? 0 : next.end, "None"),
                             limitText(reservation.duration, formatDuration)),
                 fmt::format("Nodes={} NodeCnt={} CoreCnt={} PartitionName={} Flags={}", orNull(reservation.nodes),
                             expandHosts(reservation.nodes).size(), cpus, orNull(reservation.partition),
                             join(split(flags, ','), ",")),
                 lineIf("Days", reservation.daysText()),
                 fmt::format("Users={} Groups={} Accounts={} QOS={} State={}", listOr(reservation.users, "(null)"),
                             listOr(reservation.groups, "(null)"), listOr(reservation.accounts, "(null)"),
                             listOr(reservation.qos, "(null)"), isActive ? "ACTIVE" : "INACTIVE"),
                 lineIf("MaxTime", reservation.maxTime == 0 ? "" : formatDuration(reservation.maxTime))},
                isOneLine);
  }
}

void showLicenses(Client& client, const std::string& which, bool isOneLine) {
  auto views = client.ask<PolicyView>(DescribePolicy{DescribePolicy::Part::kLicenses}).licenses;
  std::erase_if(views, [&](const LicenseView& view) { return !which.empty() && view.license.name != toLower(which); });
  if (views.empty() && !which.empty()) {
    throw Error("License {} not found", printable(which));
  }
  if (views.empty()) {
    fmt::print("No licenses configured\n");
  }
  for (const auto& [license, free] : views) {
    printRecord({"LicenseName=" + license.name,
                 fmt::format("Total={} Used={} Free={}", license.count, static_cast<int64_t>(license.count) - free,
                             std::max<int64_t>(free, 0)),
                 lineIf("Nodes", license.nodes)},
                isOneLine);
  }
}

void showConfig(Client& client) {
  const auto cluster = client.ask<ClusterView>(DescribeCluster());
  fmt::print("Configuration data as of {}\n", formatTime(currentTime()));
  for (const std::string& setting : cluster.settings) {
    const size_t equals = setting.find('=');
    fmt::print("{:23} = {}\n", setting.substr(0, equals), orNull(setting.substr(equals + 1)));
  }
}

}  // namespace berth::commands
