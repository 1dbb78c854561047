// bhosts and bqueues.
#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/lsf/output.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/show/node_text.hpp"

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

struct Host {
  const NodeView* node = nullptr;
  Slots slots;
};

struct Queue {
  const PartitionConfig* partition = nullptr;
  Slots slots;
};

std::string statusOf(const Queue& queue) {
  return fmt::format("{}:{}", queue.partition->takesJobs() ? "Open" : "Closed",
                     queue.partition->startsJobs() ? "Active" : "Inact");
}

uint64_t slotsOf(const NodeView& node) { return node.machine.empty() ? node.hardware.cpus : 0; }

constexpr auto kHostFields = std::to_array<LsfField<Host>>({
    {"host_name", "hname", [](const Host& host) { return host.node->record.name; }},
    {"status", "stat", [](const Host& host) { return std::string(statusOf(*host.node)); }},
    {"max", "", [](const Host& host) { return std::to_string(slotsOf(*host.node)); }},
    {"njobs", "", [](const Host& host) { return std::to_string(host.slots.all()); }},
    {"run", "", [](const Host& host) { return std::to_string(host.slots.running); }},
    {"ssusp", "", [](const Host& host) { return std::to_string(host.slots.preempted); }},
    {"ususp", "", [](const Host& host) { return std::to_string(host.slots.stopped); }},
    {"rsv", "", [](const Host&) { return std::string("0"); }},
    {"comments", "", [](const Host& host) { return reasonOf(*host.node); }},
});

constexpr auto kQueueFields = std::to_array<LsfField<Queue>>({
    {"queue_name", "qname", [](const Queue& queue) { return queue.partition->name; }},
    {"priority", "prio", [](const Queue& queue) { return std::to_string(queue.partition->tier); }},
    {"status", "stat", statusOf},
    {"max", "", [](const Queue&) { return std::string("-"); }},
    {"njobs", "", [](const Queue& queue) { return std::to_string(queue.slots.all()); }},
    {"pend", "", [](const Queue& queue) { return std::to_string(queue.slots.waiting); }},
    {"run", "", [](const Queue& queue) { return std::to_string(queue.slots.running); }},
    {"susp", "", [](const Queue& queue) { return std::to_string(queue.slots.preempted + queue.slots.stopped); }},
});

void printHosts(const std::vector<Host>& hosts, bool hasHeading, bool isLong) {
  constexpr std::string_view kLine = "{:18} {:15} {:>4} {:>6} {:>6} {:>6} {:>6} {:>6} {:>6}{}\n";
  if (hasHeading) {
    fmt::print(kLine, "HOST_NAME", "STATUS", "JL/U", "MAX", "NJOBS", "RUN", "SSUSP", "USUSP", "RSV",
               isLong ? " COMMENT" : "");
  }
  for (const auto& [node, used] : hosts) {
    fmt::print(kLine, node->record.name, statusOf(*node), "-", slotsOf(*node), used.all(), used.running, used.preempted,
               used.stopped, 0, isLong && !reasonOf(*node).empty() ? " " + reasonOf(*node) : "");
  }
}

void printQueues(const std::vector<Queue>& queues, bool hasHeading) {
  constexpr std::string_view kLine = "{:15} {:>4} {:15} {:>4} {:>4} {:>4} {:>4} {:>5} {:>5} {:>5} {:>5}\n";
  if (hasHeading) {
    fmt::print(kLine, "QUEUE_NAME", "PRIO", "STATUS", "MAX", "JL/U", "JL/P", "JL/H", "NJOBS", "PEND", "RUN", "SUSP");
  }
  for (const Queue& queue : queues) {
    const Slots& used = queue.slots;
    fmt::print(kLine, queue.partition->name, queue.partition->tier, statusOf(queue), "-", "-", "-", "-", used.all(),
               used.waiting, used.running, used.preempted + used.stopped);
  }
}

}  // namespace

int bhosts(const Arguments& arguments) {
  bool isLong = false;
  LsfOutput output("bhosts", "HOSTS", kHostFields);
  Flags flags = {{"l", 'l', "", "Add why a host is closed", setTo(isLong)}, {"w", 'w', "", "", accept}};
  flags.append_range(output.flags());
  const Words names = parseFlags(flags,
                                 {.synopsis = "bhosts [OPTION]... [HOST]...",
                                  .examples = "bhosts\nbhosts -l node7\nbhosts -o 'host_name status' -json",
                                  .hasOneDash = true},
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
  std::vector<Host> hosts;
  for (const NodeView* node : nodesNamed(cluster, names)) {
    hosts.push_back({node, slots[node->record.name]});
  }
  output.isChosen() ? output.print(kHostFields, hosts) : printHosts(hosts, output.hasHeading(), isLong);
  return 0;
}

int bqueues(const Arguments& arguments) {
  constexpr auto kRefused = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"l", "use scontrol show partition"}, {"r", "use sshare"}});
  LsfOutput output("bqueues", "QUEUES", kQueueFields);
  Flags flags = output.flags();
  flags.push_back({"w", 'w', "", "", accept});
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
  std::vector<Queue> queues;
  for (const PartitionConfig& partition : partitions) {
    if (names.empty() || std::ranges::contains(names, partition.name)) {
      queues.push_back({&partition, slots[partition.name]});
    }
  }
  output.isChosen() ? output.print(kQueueFields, queues) : printQueues(queues, output.hasHeading());
  return 0;
}

}  // namespace berth::commands
