#include "daemons/commands/show/scontrol_show.hpp"

#include <algorithm>
#include <ranges>

#include "common/text.hpp"
#include "daemons/commands/show/job_query.hpp"
#include "daemons/commands/show/job_text.hpp"
#include "daemons/commands/show/node_text.hpp"
#include "daemons/host/users.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::commands {
namespace {

using Record = RecordPrinter::Record;
using std::to_string;

Facts lineIf(std::string_view key, const std::string& value) { return value.empty() ? Facts() : Facts{{key, value}}; }
std::string listOr(const Words& list, const char* otherwise) { return list.empty() ? otherwise : join(list, ","); }
std::string countOrUnlimited(uint64_t count) { return count == 0 ? "UNLIMITED" : to_string(count); }

Facts namesOf(const Job& job) {
  Facts facts = {{"JobId", to_string(job.id)}};
  if (job.array) {
    facts.append_range(Facts{{"ArrayJobId", to_string(job.array->id)}, {"ArrayTaskId", job.array->text()}});
    facts.append_range(lineIf("ArrayTaskThrottle", job.array->throttle == 0 ? "" : to_string(job.array->throttle)));
  }
  facts.emplace_back("JobName", job.name);
  return facts;
}

Record describe(const JobRow& row) {
  const Request& request = row.request();
  const Shape& shape = row.shape();
  const Details details = row.details();
  return {
      namesOf(*row.job),
      {{"UserId", fmt::format("{}({})", request.user.name, request.user.uid)},
       {"GroupId", fmt::format("{}({})", row.group(), request.user.gid)}},
      {{"Priority", to_string(row.priority())},
       {"Nice", to_string(request.nice)},
       {"Account", orNull(request.account)},
       {"QOS", request.qosName()}},
      {{"JobState", std::string(nameOf(row->shownState()))},
       {"Reason", replaceAll(nameOf(row->reason), " ", "_")},
       {"Dependency", orNull(row->dependency ? row->dependency->text() : "")}},
      {{"Requeue", request.mayRequeue ? "1" : "0"},
       {"Restarts", to_string(row->restarts)},
       {"BatchFlag", request.isBatch ? "1" : "0"},
       {"ExitCode", row.exitCode()}},
      {{"RunTime", formatDuration(row->elapsed(row.now))}, {"TimeLimit", limitText(request.timeLimit, formatDuration)}},
      {{"SubmitTime", formatTime(row->submitted)}, {"EligibleTime", formatTime(row.eligible())}},
      {{"StartTime", timeOr(row.expectedStart(), "Unknown")}, {"EndTime", timeOr(row.expectedEnd(), "Unknown")}},
      {{"Partition", row.partition()}, {"AllocNode:Sid", details.submitHost + ":0"}},
      {{"ReqNodeList", orNull(shape.requiredNodes)}, {"ExcNodeList", orNull(shape.excludedNodes)}},
      {{"NodeList", row.nodeList()}},
      lineIf("SchedNodeList", row.expectedNodes()),
      row->run && row->run->preemption
          ? Facts{{"PreemptTime", formatTime(row->run->preemption->time)}, {"PreemptedBy", row.preemptor()}}
          : Facts(),
      lineIf("SuspendTime", row->isSuspended() ? formatTime(row->run->suspendedAt) : ""),
      lineIf("Reservation", request.reservation),
      lineIf("Licenses", row.licenses()),
      lineIf("BatchHost", row->run ? row->run->shares.at(0).node : ""),
      {{"NumNodes", to_string(row.nodes())},
       {"NumCPUs", to_string(row.cpus())},
       {"NumTasks", to_string(shape.taskCount())},
       {"CPUs/Task", to_string(std::max<uint64_t>(shape.cpusPerTask, 1))}},
      {{"TRES", row->run ? row.heldTres() : row.wantedTres()}},
      {{"MinCPUsNode", to_string(row.leastCpus())},
       {shape.memoryPerCpu > 0 ? "MinMemoryCPU" : "MinMemoryNode", formatMemory(row.leastMemory())}},
      {{"Features", orNull(shape.constraint)}},
      {{"OverSubscribe", shape.isExclusive ? "NO" : "OK"}},
      {{"Command", orNull(details.command)}},
      {{"WorkDir", details.workFolder}},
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

Record describe(const NodeView& node, const Words& partitions) {
  const Hardware& hardware = node.hardware;
  const NodeRecord& record = node.record;
  const std::optional<Power>& power = node.vitals.power;
  const std::string features = orNull(join(node.features, ","));
  return {{{"NodeName", record.name}, {"CoresPerSocket", to_string(hardware.coresPerSocket)}},
          {{"CPUAlloc", to_string(node.used.cpus.size())},
           {"CPUEfctv", to_string(hardware.cpus)},
           {"CPUTot", to_string(hardware.cpus)},
           {"CPULoad", loadText(node)}},
          {{"AvailableFeatures", features}},
          {{"ActiveFeatures", features}},
          {{"Gres", orNull(formatGres(hardware.gres))}},
          {{"NodeAddr", record.name}, {"NodeHostName", record.name}, {"Version", orNull(node.vitals.version)}},
          {{"RealMemory", to_string(hardware.memory)},
           {"AllocMem", to_string(node.used.memory)},
           {"FreeMem", to_string(node.vitals.freeMemory)},
           {"Sockets", to_string(hardware.sockets)}},
          {{"State", stateWithFlags(node)},
           {"ThreadsPerCore", to_string(hardware.threadsPerCore)},
           {"Weight", to_string(node.weight)}},
          lineIf("Partitions", join(partitions, ",")),
          {{"CfgTRES", tresOf(hardware.cpus, hardware.memory, hardware.gres)}},
          {{"AllocTRES", tresOf(node.used.cpus.size(), node.used.memory, node.used.gresCounts())}},
          power ? Facts{{"CurrentWatts", to_string(power->watts)},
                        {"AveWatts", to_string(power->averageWatts)},
                        {"ConsumedJoules", to_string(power->joules)}}
                : Facts(),
          lineIf("Reason", reasonOf(node) + (record.reasonTime == 0 ? ""
                                                                    : fmt::format(" [{}@{}]", record.reasonUser,
                                                                                  formatTime(record.reasonTime))))};
}

}  // namespace

Flags RecordPrinter::flags() {
  return {{"oneliner", 'o', "", "One line for each record", setTo(isOneLine_)}, json_.flag()};
}

void RecordPrinter::add(const Record& record) {
  isEmpty_ = false;
  if (isJson()) {
    json_.add({std::from_range, std::views::join(record)});
    return;
  }
  std::string text;
  for (const Facts& line : record) {
    std::string_view gap = isOneLine_ ? " " : "\n   ";
    for (const auto& [key, value] : line) {
      text.append(text.empty() ? "" : gap).append(key).append("=").append(printable(value));
      gap = " ";
    }
  }
  fmt::print("{}\n{}", text, isOneLine_ ? "" : "\n");
}

void RecordPrinter::finish(std::string_view none) {
  json_.finish();
  if (isEmpty_ && !isJson()) {
    fmt::print("{}", none);
  }
}

void showJobs(Client& client, const std::string& which, RecordPrinter& out) {
  const JobFilter filter{Selector::parseList(which)};
  JobList list = JobList::fetch(client, filter, {.details = true, .start = true}, ListJobs::Source::kRecentlyEnded);
  list.dropEarlierAttempts();
  if (list.jobs.empty() && !which.empty()) {
    throw Error("Invalid job id specified");
  }
  std::ranges::sort(list.jobs, {}, &Job::id);
  for (const Job& job : list.jobs) {
    out.add(describe({&job, list.now}));
  }
  out.finish("No jobs in the system\n");
}

void showNodes(Client& client, const std::string& which, RecordPrinter& out) {
  const auto cluster = client.describeNodes();
  std::map<std::string, Words> partitions;
  for (const PartitionConfig& partition : cluster.partitions) {
    for (const std::string& name : expandHosts(partition.nodes)) {
      partitions[name].push_back(partition.name);
    }
  }
  for (const NodeView* node :
       which.empty() ? std::vector<const NodeView*>() : nodesNamed(cluster, expandHosts(which))) {
    out.add(describe(*node, partitions[node->record.name]));
  }
  for (size_t i = 0; which.empty() && i < cluster.nodes.size(); ++i) {
    out.add(describe(cluster.nodes[i], partitions[cluster.nodes[i].record.name]));
  }
  out.finish();
}

void showPartitions(Client& client, const std::string& which, RecordPrinter& out) {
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
    out.add({{{"PartitionName", partition.name}},
             {{"AllowGroups", listOr(partition.allowedGroups, "ALL")},
              {"AllowAccounts", listOr(partition.allowedAccounts, "ALL")},
              {"AllowQos", listOr(partition.allowedQos, "ALL")}},
             {{"Default", partition.isDefault ? "YES" : "NO"}},
             {{"DefaultTime", partition.defaultTime == kUnlimited ? "NONE" : formatDuration(partition.defaultTime)}},
             {{"MaxNodes", countOrUnlimited(partition.maxNodes)},
              {"MaxTime", limitText(partition.maxTime, formatDuration)},
              {"MinNodes", to_string(partition.minNodes)}},
             {{"Nodes", orNull(partition.nodes)}},
             {{"PriorityJobFactor", to_string(partition.priority)}, {"PriorityTier", to_string(partition.tier)}},
             {{"GraceTime", to_string(partition.graceTime)},
              {"PreemptMode", std::string(nameOf(std::max(partition.preemptMode, PreemptMode::kOff)))}},
             {{"State", std::string(nameOf(partition.state))},
              {"TotalCPUs", to_string(cpus)},
              {"TotalNodes", to_string(nodes.size())}},
             {{isPerCpu ? "DefMemPerCPU" : "DefMemPerNode",
               countOrUnlimited(isPerCpu ? partition.defaultMemoryPerCpu : partition.defaultMemoryPerNode)},
              {"MaxMemPerNode", countOrUnlimited(partition.maxMemoryPerNode)}}});
  }
  out.finish();
}

void showReservations(Client& client, const std::string& which, RecordPrinter& out) {
  auto views = client.ask<PolicyView>(DescribePolicy{DescribePolicy::Part::kReservations}).reservations;
  std::erase_if(views, [&](const ReservationView& view) { return !which.empty() && view.reservation.name != which; });
  if (views.empty() && !which.empty()) {
    throw Error("Reservation {} not found", printable(which));
  }
  for (const auto& [reservation, next, isActive, cpus] : views) {
    const std::string flags =
        fmt::format("{},{},{},{}", reservation.isMaintenance ? "MAINT" : "", reservation.isMagnetic ? "MAGNETIC" : "",
                    reservation.ignoresJobs ? "IGNORE_JOBS" : "", reservation.mayOverlap ? "OVERLAP" : "");
    out.add({{{"ReservationName", reservation.name},
              {"StartTime", formatTime(next.begin)},
              {"EndTime", timeOr(next.end == kNever ? 0 : next.end, "None")},
              {"Duration", limitText(reservation.duration, formatDuration)}},
             {{"Nodes", orNull(reservation.nodes)},
              {"NodeCnt", to_string(expandHosts(reservation.nodes).size())},
              {"CoreCnt", to_string(cpus)},
              {"PartitionName", orNull(reservation.partition)},
              {"Flags", join(split(flags, ','), ",")}},
             lineIf("Days", reservation.daysText()),
             {{"Users", listOr(reservation.users, "(null)")},
              {"Groups", listOr(reservation.groups, "(null)")},
              {"Accounts", listOr(reservation.accounts, "(null)")},
              {"QOS", listOr(reservation.qos, "(null)")},
              {"State", isActive ? "ACTIVE" : "INACTIVE"}},
             lineIf("MaxTime", reservation.maxTime == 0 ? "" : formatDuration(reservation.maxTime))});
  }
  out.finish("No reservations in the system\n");
}

void showLicenses(Client& client, const std::string& which, RecordPrinter& out) {
  auto views = client.ask<PolicyView>(DescribePolicy{DescribePolicy::Part::kLicenses}).licenses;
  std::erase_if(views, [&](const LicenseView& view) { return !which.empty() && view.license.name != toLower(which); });
  if (views.empty() && !which.empty()) {
    throw Error("License {} not found", printable(which));
  }
  for (const auto& [license, free] : views) {
    out.add({{{"LicenseName", license.name}},
             {{"Total", to_string(license.count)},
              {"Used", to_string(static_cast<int64_t>(license.count) - free)},
              {"Free", to_string(std::max<int64_t>(free, 0))}},
             lineIf("Nodes", license.nodes)});
  }
  out.finish("No licenses configured\n");
}

void showConfig(Client& client, RecordPrinter& out) {
  const auto cluster = client.ask<ClusterView>(DescribeCluster());
  if (!out.isJson()) {
    fmt::print("Configuration data as of {}\n", formatTime(currentTime()));
  }
  for (const std::string& setting : cluster.settings) {
    const auto [key, value, _] = Assignment::of(setting);
    if (out.isJson()) {
      out.add({{{"Name", key}, {"Value", value}}});
    } else {
      fmt::print("{:23} = {}\n", key, orNull(value));
    }
  }
  out.finish();
}

}  // namespace berth::commands
