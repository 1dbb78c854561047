// qstat and qdel.
#include <sys/wait.h>

#include <algorithm>

#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/pbs/json_report.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/host/users.hpp"

namespace berth::commands {
namespace {

using Text = const std::string&;

// PBS's own.
constexpr int kUnknownJob = 153;
constexpr int kFinishedJob = 35;

constexpr Usage kUsage{.synopsis = "qstat [OPTION]... [JOB | QUEUE]...",
                       .examples = "qstat\nqstat -x -f 1234\nqstat -t '1240[]'\nqstat -Q\nqstat -f -F json",
                       .hasOneDash = true};

constexpr auto kRefused = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"B", "use scontrol show config"}, {"T", "use squeue --start"}, {"p", ""}, {"E", ""}});

char stateOf(const Job& job) {
  switch (job.shownState()) {
    case JobState::kPending:
      if (job.hold != Reason::kNone || job.reason == Reason::kDependency ||
          job.reason == Reason::kDependencyNeverSatisfied) {
        return 'H';
      }
      return job.reason == Reason::kBeginTime ? 'W' : 'Q';
    case JobState::kRunning:
      return 'R';
    case JobState::kSuspended:
      return 'S';
    case JobState::kCompleting:
      return 'E';
    default:
      return 'F';
  }
}

// A job, a task, or a whole array.
struct Item {
  JobRow row;
  std::string id;
  char state = 0;
  bool isWholeArray = false;
};

std::vector<Item> itemsOf(const Listing& listing, bool listsTasks) {
  std::vector<Item> items;
  for (const JobRow& row : listing.rows) {
    const char state = stateOf(*row.job);
    if (!row->array || listsTasks) {
      items.push_back({row, pbsIdOf(*row.job, listing.cluster), state});
    } else if (items.empty() || items.back().row->family() != row->family()) {
      const bool isUntouched = row->taskCount() == row->array->count && !row->run;
      items.push_back({row, fmt::format("{}[].{}", row->family(), listing.cluster),
                       isUntouched || state == 'F' ? state : 'B', true});
    } else if (state != 'F') {
      items.back().state = 'B';
    }
  }
  return items;
}

std::string placesOf(const Job& job, bool asVnodes) {
  Words parts;
  for (const Share& share : job.run->shares) {
    const uint64_t cpus = share.resources.cpus.size();
    parts.push_back(asVnodes ? fmt::format("({}:ncpus={})", share.node, cpus)
                             : fmt::format("{}/0*{}", share.node, cpus));
  }
  return join(parts, "+");
}

PbsAttributes attributesOf(const Item& item, const std::string& cluster) {
  const JobRow& row = item.row;
  const Details details = row.details();
  PbsAttributes all;
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) {
      all.emplace_back(name, value);
    }
  };
  const auto addTime = [&](std::string_view name, Time time) {
    add(name, time == 0 ? "" : formatTime(time, "%a %b %e %T %Y"));
  };
  add("Job_Name", row->name);
  add("Job_Owner", row.request().user.name + "@" + details.submitHost);
  add("job_state", {item.state});
  add("queue", row.partition());
  add("server", cluster);
  add("Account_Name", row.request().account);
  add("project", details.wckey);
  addTime("ctime", row->submitted);
  add("depend", row->dependency ? row->dependency->text() : "");
  add("Output_Path", row.file(1));
  add("Error_Path", row.file(2));
  add("Rerunable", row.request().mayRequeue ? "True" : "False");
  add("Resource_List.mem", row.wantedMemory() == 0 ? "" : fmt::format("{}mb", row.wantedMemory()));
  add("Resource_List.ncpus", std::to_string(row.shape().cpuCount()));
  add("Resource_List.nodect", std::to_string(row.nodes()));
  add("Resource_List.walltime", row.request().timeLimit == kUnlimited ? "" : formatHours(row.request().timeLimit));
  add("array", item.isWholeArray ? "True" : "");
  if (item.isWholeArray) {
    return all;
  }
  if (const Box<Run>& run = row->run) {
    add("exec_host", run->login.empty() ? placesOf(*row.job, false) : run->login + "/0");
    add("exec_vnode", placesOf(*row.job, true));
    addTime("stime", run->start);
    add("resources_used.walltime", formatHours(row->elapsed(row.now)));
    if (item.state == 'F') {
      add("resources_used.cput",
          run->used ? formatHours((run->used->userTime + run->used->systemTime) / 1'000'000) : "");
      add("Exit_status",
          std::to_string(WIFSIGNALED(run->status) ? 256 + WTERMSIG(run->status) : WEXITSTATUS(run->status)));
    }
  }
  addTime("obittime", row->ended);
  add("comment", row->state == JobState::kPending ? fmt::format("Not Running: {}", nameOf(row->reason))
                                                  : std::string(nameOf(row->state)));
  return all;
}

void printInFull(const std::vector<Item>& items, const std::string& cluster) {
  for (const Item& item : items) {
    fmt::print("Job Id: {}\n", item.id);
    for (const auto& [name, value] : attributesOf(item, cluster)) {
      fmt::print("    {} = {}\n", name, printable(value));
    }
    fmt::print("\n");
  }
}

void printAsJson(const std::vector<Item>& items, const std::string& cluster) {
  PbsJson json(cluster, "Jobs");
  for (const Item& item : items) {
    json.add(item.id, attributesOf(item, cluster));
  }
  json.finish();
}

void printTable(const std::vector<Item>& items, bool isWide) {
  if (items.empty()) {
    return;
  }
  constexpr std::string_view kLine = "{:17} {:16.{}} {:16.{}}  {:>8} {} {}\n";
  fmt::print(
      "Job id            Name             User              Time Use S Queue\n"
      "----------------  ---------------- ----------------  -------- - -----\n");
  for (const auto& [row, id, state, isWhole] : items) {
    fmt::print(kLine, id, row->name, isWide ? 1024 : 16, row.request().user.name, isWide ? 1024 : 16,
               row->run && !isWhole ? formatHours(row->elapsed(row.now)) : "0", state, row.partition());
  }
}

void printLongTable(const std::vector<Item>& items, const std::string& cluster, bool withNodes) {
  if (items.empty()) {
    return;
  }
  fmt::print(
      "\n{}:\n                                                            Req'd  Req'd   Elap\n"
      "Job ID          Username Queue    Jobname    SessID NDS TSK Memory Time  S Time\n"
      "--------------- -------- -------- ---------- ------ --- --- ------ ----- - -----\n",
      cluster);
  const auto minutes = [](Seconds time) { return fmt::format("{:02}:{:02}", time / 3600, time / 60 % 60); };
  for (const auto& [row, id, state, isWhole] : items) {
    const bool hasRun = row->run && !isWhole;
    fmt::print("{:15} {:8} {:8} {:10.10} {:>6} {:3} {:3} {:>6} {:>5} {} {:>5}\n", id, row.request().user.name,
               row.partition(), row->name, "--", row.nodes(), row.cpus(),
               row.wantedMemory() == 0 ? "--" : toLower(formatMemory(row.wantedMemory())) + "b",
               row.request().timeLimit == kUnlimited ? "--" : minutes(row.request().timeLimit), state,
               hasRun ? minutes(row->elapsed(row.now)) : "--");
    if (withNodes) {
      fmt::print("   {}\n", hasRun ? placesOf(*row.job, false) : "--");
    }
  }
}

struct Queue {
  PartitionConfig partition;
  std::map<char, uint64_t> counts;  // by state, and under 0 of all

  [[nodiscard]] uint64_t count(char state) const { return counts.contains(state) ? counts.at(state) : 0; }
};

void printQueues(const std::vector<Queue>& queues) {
  fmt::print(
      "Queue              Max   Tot Ena Str   Que   Run   Hld   Wat   Trn   Ext Type\n"
      "---------------- ----- ----- --- --- ----- ----- ----- ----- ----- ----- ----\n");
  for (const Queue& queue : queues) {
    fmt::print("{:16} {:5} {:5} {:>3} {:>3} {:5} {:5} {:5} {:5} {:5} {:5} Exec\n", queue.partition.name, 0,
               queue.count(0), queue.partition.takesJobs() ? "yes" : "no", queue.partition.startsJobs() ? "yes" : "no",
               queue.count('Q'), queue.count('R') + queue.count('S'), queue.count('H'), queue.count('W'), 0,
               queue.count('E'));
  }
}

void printAsJson(const std::vector<Queue>& queues, const std::string& cluster) {
  PbsJson json(cluster, "Queue");
  for (const Queue& queue : queues) {
    json.add(queue.partition.name,
             {{"queue_type", "Execution"},
              {"Priority", std::to_string(queue.partition.tier)},
              {"total_jobs", std::to_string(queue.count(0))},
              {"state_count",
               fmt::format("Transit:0 Queued:{} Held:{} Waiting:{} Running:{} Exiting:{} Begun:0 ", queue.count('Q'),
                           queue.count('H'), queue.count('W'), queue.count('R') + queue.count('S'), queue.count('E'))},
              {"enabled", queue.partition.takesJobs() ? "True" : "False"},
              {"started", queue.partition.startsJobs() ? "True" : "False"}});
  }
  json.finish();
}

void listQueues(Client& client, const Words& names, bool asJson) {
  const std::vector<PartitionConfig> partitions = client.ask<ClusterView>(DescribeCluster()).partitions;
  requirePartitions(partitions, names);
  const Listing listing(client, {.partitions = names}, false, false);
  std::map<std::string, std::map<char, uint64_t>> counts;
  for (const JobRow& row : listing.rows) {
    for (const std::string& partition : split(row.partition(), ',')) {
      counts[partition][stateOf(*row.job)] += row->taskCount();
      counts[partition][0] += row->taskCount();
    }
  }
  std::vector<Queue> queues;
  for (const PartitionConfig& partition : partitions) {
    if (names.empty() || std::ranges::contains(names, partition.name)) {
      queues.push_back({partition, counts[partition.name]});
    }
  }
  asJson ? printAsJson(queues, listing.cluster) : printQueues(queues);
}

// Returns the exit status.
int complainOfMissing(Client& client, const Listing& listing, const std::vector<Selector>& jobs, const Words& ids) {
  int status = 0;
  for (size_t i = 0; i < jobs.size(); ++i) {
    if (!listing.has(jobs[i])) {
      const bool hasEnded = !Listing(client, {{jobs[i]}}, true, false).rows.empty();
      inform(hasEnded ? ids[i] + " Job has finished, use -x or -H to obtain historical job information"
                      : "Unknown Job Id " + ids[i]);
      status = hasEnded ? kFinishedJob : kUnknownJob;
    }
  }
  return status;
}

}  // namespace

int qstat(const Arguments& arguments) {
  JobFilter filter;
  std::string style;  // the letters of the flags
  const auto letter = [&](const char* name, std::string_view help) {
    return Flag{name, name[0], "", help, [&style, name](Text) { style += name; }};
  };
  Flags flags = {letter("f", "Show all of each job"),
                 letter("a", "Show what each has asked for"),
                 letter("n", "And its nodes"),
                 letter("x", "Also jobs that have ended"),
                 letter("H", "Only those"),
                 letter("r", "Only those that run"),
                 letter("i", "Only those that wait"),
                 letter("t", "A line for each task of an array"),
                 letter("w", "Do not cut names short"),
                 letter("Q", "List the queues"),
                 letter("q", ""),
                 letter("1", ""),
                 {"u", 'u', "NAME,...", "Only these users' jobs", store(filter.users, parseUsers)}};
  bool asJson = false;
  flags.append_range(PbsJson::flags(asJson));
  addRefusals(flags, kRefused);
  const Arguments operands = parseFlags(flags, kUsage, arguments);
  const auto has = [&](const char* letters) { return style.find_first_of(letters) != std::string::npos; };
  Client client;
  if (has("Qq")) {
    listQueues(client, operands, asJson);
    return 0;
  }
  Words ids;
  for (const std::string& operand : operands) {
    if (isNumber(operand.substr(0, 1))) {
      filter.jobs.push_back(parseForeignId(ids.emplace_back(operand)));
    } else if (!operand.starts_with('@')) {
      filter.partitions.push_back(operand.substr(0, operand.find('@')));
    }
  }
  if (!filter.partitions.empty()) {
    requirePartitions(client.ask<ClusterView>(DescribeCluster()).partitions, filter.partitions);
  }
  const bool listsTasks =
      has("t") || std::ranges::any_of(filter.jobs, [](const Selector& job) { return !job.tasks.empty(); });
  const Listing listing(client, filter, has("xH"), listsTasks, {.details = asJson || has("f")});
  std::vector<Item> items = itemsOf(listing, listsTasks);
  std::erase_if(items, [&](const Item& item) {
    return (has("H") && item.state != 'F') || (has("r") && !std::string_view("RSB").contains(item.state)) ||
           (has("i") && !std::string_view("QHW").contains(item.state));
  });
  if (asJson) {
    printAsJson(items, listing.cluster);
  } else if (has("f")) {
    printInFull(items, listing.cluster);
  } else if (has("anriH") || !filter.users.empty()) {
    printLongTable(items, listing.cluster, has("n"));
  } else {
    printTable(items, has("w"));
  }
  return complainOfMissing(client, listing, filter.jobs, ids);
}

int qdel(const Arguments& arguments) {
  const Flags flags = {{"W", 'W', "force", "", [](Text value) { oneOf(value, {"force"}); }}};
  const Words ids = parseFlags(
      flags, {.synopsis = "qdel JOB...", .examples = "qdel 1234.berth\nqdel '1240[]' '1250[3]'", .hasOneDash = true},
      arguments);
  if (ids.empty()) {
    throw UsageError("name the jobs");
  }
  JobFilter filter;
  std::ranges::transform(ids, std::back_inserter(filter.jobs), parseForeignId);
  Client client;
  const Listing listing(client, filter, false, false);
  for (const std::string& id : ids) {
    if (const size_t mark = id.find_first_of(".@");
        mark != std::string::npos && id.substr(mark + 1) != listing.cluster) {
      throw Error("{:.80} is a job of another server; this one is {}", printable(id), listing.cluster);
    }
  }
  const int missing = complainOfMissing(client, listing, filter.jobs, ids);
  return std::max(report(client.cancel({filter})), missing);
}

}  // namespace berth::commands
