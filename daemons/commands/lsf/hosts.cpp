// bhosts and bqueues, and the admin's badmin and lsadmin.
#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/show/node_text.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::commands {
namespace {

std::string_view statusOf(const NodeView& node) {
  if (node.isLost || node.record.incarnation.empty() || (node.vnode && !node.vnode->outage.empty())) {
    return "unavail";
  }
  if (!node.isConnected) {
    return "unreach";
  }
  if (node.record.closedBy != NodeRecord::Closer::kNobody) {
    return "closed_Adm";
  }
  if (!node.busyReason.empty()) {
    return "closed_Busy";
  }
  return node.used.cpus.size() >= node.hardware.cpus ? "closed_Full" : "ok";
}

// In CPUs, which LSF calls slots.
struct Slots {
  uint64_t waiting = 0;
  uint64_t running = 0;
  uint64_t preempted = 0;
  uint64_t stopped = 0;  // by an admin

  void add(const Job& job, uint64_t cpus) {
    if (job.isSuspended()) {
      (job.run->awaitsAdmin ? stopped : preempted) += cpus;
    } else {
      (job.run ? running : waiting) += cpus;
    }
  }
  [[nodiscard]] uint64_t all() const { return waiting + running + preempted + stopped; }
};

// With no names, this host.
Words hostsOf(Client& client, Words names) {
  if (names.empty()) {
    names = {splitFields(hostName(), '.')[0]};
  }
  if (names != Words{"all"}) {
    return names;
  }
  names.clear();
  const ClusterView cluster = client.describeNodes();
  for (const NodeView* node : nodesNamed(cluster, {})) {
    const std::string& host = node->vnode ? node->vnode->host : node->record.name;
    if ((!node->vnode || node->vnode->machine.empty()) && (names.empty() || names.back() != host)) {
      names.push_back(host);
    }
  }
  return names;
}

void changeQueues(Client& client, const std::string& verb, const Words& names) {
  const std::vector<PartitionConfig> partitions = client.ask<ClusterView>(DescribeCluster()).partitions;
  const bool isForAll = names == Words{"all"};
  if (names.empty()) {
    throw UsageError("name the queues, or all");
  }
  requirePartitions(partitions, isForAll ? Words() : names);
  for (const PartitionConfig& partition : partitions) {
    if (isForAll || std::ranges::contains(names, partition.name)) {
      const bool takes = verb == "qopen" || (verb != "qclose" && partition.takesJobs());
      const bool starts = verb == "qact" || (verb != "qinact" && partition.startsJobs());
      const PartitionState open = starts ? PartitionState::kUp : PartitionState::kDown;
      const PartitionState closed = starts ? PartitionState::kDrain : PartitionState::kInactive;
      client.ask<Done>(ChangePartition{partition.name, takes ? open : closed});
    }
  }
}

}  // namespace

int bhosts(const Arguments& arguments) {
  bool isLong = false;
  bool hasHeading = true;
  const Flags flags = {{"l", 'l', "", "Add why a host is closed", setTo(isLong)},
                       {"noheader", 0, "", "Leave out the heading", setTo(hasHeading, false)},
                       {"w", 'w', "", "", accept}};
  const Words names = parseFlags(
      flags, {.synopsis = "bhosts [OPTION]... [HOST]...", .examples = "bhosts\nbhosts -l node7", .hasOneDash = true},
      arguments);
  Client client;
  const ClusterView cluster = client.describeNodes();
  const Listing listing(client, {.states = {JobState::kRunning, JobState::kSuspended, JobState::kCompleting}}, false,
                        false);
  std::map<std::string, Slots> slots;
  for (const JobRow& row : listing.rows) {
    for (const Share& share : row->run->shares) {
      slots[share.node].add(*row.job, share.isReleased ? 0 : share.resources.cpus.size());
    }
  }
  const std::vector<const NodeView*> nodes = nodesNamed(cluster, names);
  constexpr std::string_view kLine = "{:18} {:15} {:>4} {:>6} {:>6} {:>6} {:>6} {:>6} {:>6}{}\n";
  if (hasHeading) {
    fmt::print(kLine, "HOST_NAME", "STATUS", "JL/U", "MAX", "NJOBS", "RUN", "SSUSP", "USUSP", "RSV",
               isLong ? " COMMENT" : "");
  }
  for (const NodeView* node : nodes) {
    const Slots& used = slots[node->record.name];
    fmt::print(kLine, node->record.name, statusOf(*node), "-", node->machine.empty() ? node->hardware.cpus : 0,
               used.all(), used.running, used.preempted, used.stopped, 0,
               isLong && !reasonOf(*node).empty() ? " " + reasonOf(*node) : "");
  }
  return 0;
}

int bqueues(const Arguments& arguments) {
  constexpr auto kRefused = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"l", "use scontrol show partition"}, {"r", "use sshare"}});
  bool hasHeading = true;
  Flags flags = {{"noheader", 0, "", "Leave out the heading", setTo(hasHeading, false)}, {"w", 'w', "", "", accept}};
  addRefusals(flags, kRefused);
  const Words names = parseFlags(
      flags, {.synopsis = "bqueues [OPTION]... [QUEUE]...", .examples = "bqueues\nbqueues main", .hasOneDash = true},
      arguments);
  Client client;
  const std::vector<PartitionConfig> partitions = client.ask<ClusterView>(DescribeCluster()).partitions;
  requirePartitions(partitions, names);
  const Listing listing(client, {.partitions = names}, false, false);
  std::map<std::string, Slots> slots;
  for (const JobRow& row : listing.rows) {
    for (const std::string& partition : split(row.partition(), ',')) {
      slots[partition].add(*row.job, row.cpus() * row->taskCount());
    }
  }
  constexpr std::string_view kLine = "{:15} {:>4} {:15} {:>4} {:>4} {:>4} {:>4} {:>5} {:>5} {:>5} {:>5}\n";
  if (hasHeading) {
    fmt::print(kLine, "QUEUE_NAME", "PRIO", "STATUS", "MAX", "JL/U", "JL/P", "JL/H", "NJOBS", "PEND", "RUN", "SUSP");
  }
  for (const PartitionConfig& partition : partitions) {
    if (const Slots& used = slots[partition.name]; names.empty() || std::ranges::contains(names, partition.name)) {
      fmt::print(
          kLine, partition.name, partition.tier,
          fmt::format("{}:{}", partition.takesJobs() ? "Open" : "Closed", partition.startsJobs() ? "Active" : "Inact"),
          "-", "-", "-", "-", used.all(), used.waiting, used.running, used.preempted + used.stopped);
    }
  }
  return 0;
}

int badmin(const Arguments& arguments) {
  using Action = Administer::Action;
  std::string comment = "closed with badmin";
  const Flags flags = {{"C", 'C', "TEXT", "Why a host is closed", store(comment)},
                       {"f", 'f', "", "", accept},
                       {"v", 'v', "", "", accept}};
  Words words = parseFlags(
      flags,
      {.synopsis =
           "badmin [OPTION]... COMMAND\n\n  hopen|hclose [HOST...|all]      qopen|qclose|qact|qinact QUEUE...|all\n"
           "  ckconfig      reconfig      mbdrestart",
       .examples = "badmin hclose -C 'bad disk' node7\nbadmin reconfig",
       .hasOneDash = true},
      arguments);
  if (words.empty()) {
    throw UsageError("give a command; --help lists them");
  }
  const std::string verb = words[0];
  words.erase(words.begin());
  const std::map<std::string, std::pair<Action, std::string>> actions = {
      {"ckconfig", {Action::kCheckConfig, "No errors found."}},
      {"reconfig", {Action::kReconfigure, "Reconfiguration initiated"}},
      {"mbdrestart", {Action::kRestartController, "mbatchd restart initiated"}}};
  Client client;
  if (verb == "hopen" || verb == "hclose") {
    const Words hosts = hostsOf(client, words);
    client.ask<Done>(
        ChangeNodes{hosts, verb == "hopen" ? ChangeNodes::Action::kResume : ChangeNodes::Action::kDrain, comment});
    for (const std::string& host : hosts) {
      fmt::print("{} <{}> ...... done\n", verb == "hopen" ? "Open" : "Close", host);
    }
  } else if (verb == "qopen" || verb == "qclose" || verb == "qact" || verb == "qinact") {
    changeQueues(client, verb, words);
  } else if (const auto action = actions.find(verb); action != actions.end() && words.empty()) {
    fmt::print("{}{}\n", client.ask<Done>(Administer{action->second.first}).text, action->second.second);
  } else {
    refuse(join(Words{verb} + words, " "), "--help lists the commands that it has");
  }
  return 0;
}

int lsadmin(const Arguments& arguments) {
  const Words words =
      parseFlags({{"f", 'f', "", "", accept}, {"v", 'v', "", "", accept}},
                 {.synopsis = "lsadmin limrestart [HOST...|all]\n\nRestarts the hosts' agents. Their jobs go on.",
                  .examples = "lsadmin limrestart\nlsadmin limrestart all",
                  .hasOneDash = true},
                 arguments);
  if (words.empty() || words[0] != "limrestart") {
    refuse("lsadmin " + join(words, " "), "it has limrestart");
  }
  Client client;
  int status = 0;
  for (const std::string& host : hostsOf(client, {words.begin() + 1, words.end()})) {
    try {
      client.ask<Done>(Administer{Administer::Action::kRestartAgents, {host}});
      fmt::print("Restart LIM on <{}> ...... done\n", host);
    } catch (const Refused& refusal) {
      complain(refusal.what());
      status = 1;
    }
  }
  return status;
}

}  // namespace berth::commands
