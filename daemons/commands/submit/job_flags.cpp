// The one table of the flags of sbatch, salloc and srun.
#include <algorithm>
#include <array>
#include <csignal>

#include "common/text.hpp"
#include "daemons/commands/submit/job_options.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::commands {
namespace {

using Text = const std::string&;

// Slurm's, which would change what a job means, and which Berth cannot honour. A name that ends in = takes a value.
constexpr auto kRefused = std::to_array<std::pair<const char*, char>>({{"batch=", 0},
                                                                       {"bb=", 0},
                                                                       {"bbf=", 0},
                                                                       {"bcast", 0},
                                                                       {"clusters=", 'M'},
                                                                       {"container=", 0},
                                                                       {"contiguous", 0},
                                                                       {"core-spec=", 'S'},
                                                                       {"cpu-freq=", 0},
                                                                       {"deadline=", 0},
                                                                       {"epilog=", 0},
                                                                       {"export-file=", 0},
                                                                       {"extra-node-info=", 'B'},
                                                                       {"get-user-env", 0},
                                                                       {"gid=", 0},
                                                                       {"gpu-bind=", 0},
                                                                       {"gpu-freq=", 0},
                                                                       {"gpus-per-socket=", 0},
                                                                       {"gres-flags=", 0},
                                                                       {"het-group=", 0},
                                                                       {"mem-bind=", 0},
                                                                       {"multi-prog", 0},
                                                                       {"network=", 0},
                                                                       {"no-kill", 'k'},
                                                                       {"nodefile=", 'F'},
                                                                       {"ntasks-per-gpu=", 0},
                                                                       {"prefer=", 0},
                                                                       {"preserve-env", 'E'},
                                                                       {"priority=", 0},
                                                                       {"prolog=", 0},
                                                                       {"reboot", 0},
                                                                       {"relative=", 'r'},
                                                                       {"spread-job", 0},
                                                                       {"switches=", 0},
                                                                       {"task-epilog=", 0},
                                                                       {"task-prolog=", 0},
                                                                       {"thread-spec=", 0},
                                                                       {"tmp=", 0},
                                                                       {"uid=", 0},
                                                                       {"x11", 0}});

void ignore(Text) {}

std::string parseHosts(std::string_view list) {
  return compressHosts(expandHosts(!list.contains('/') ? std::string(list) : withUnixLines(readFile(list))));
}

// Each way to ask for memory replaces the others.
Shape& withoutMemory(Shape& shape) {
  shape.memoryPerNode.reset();
  shape.memoryPerCpu = shape.memoryPerGpu = 0;
  return shape;
}

void setGres(Shape& shape, const std::vector<Gres>& list) {
  std::erase_if(shape.gres, [&](const Gres& old) { return std::ranges::count(list, old.name, &Gres::name) > 0; });
  shape.gres.insert(shape.gres.end(), list.begin(), list.end());
}

// From [TYPE:]COUNT.
std::vector<Gres> gpusOf(Text value) {
  parseCount(value.substr(value.rfind(':') + 1));
  return parseGres("gpu:" + replaceAll(value, ",", ",gpu:"));
}

void setGpus(Shape& shape, uint64_t& count, Text value) {
  const std::vector<Gres> list = gpusOf(value);
  if (list.size() > 1) {
    throw Error("only --gres and --gpus-per-node take several types");
  }
  count = list.empty() ? 0 : list[0].count;
  shape.gpuType = list.empty() ? "" : list[0].type;
}

Warning parseWarning(std::string_view text) {
  const bool isForScript = text.starts_with("B:") || text.starts_with("b:");
  text.remove_prefix(isForScript ? 2 : 0);
  const size_t at = text.find('@');
  return {parseSignal(text.substr(0, at)), at == std::string_view::npos ? 60 : parseCount(text.substr(at + 1)),
          isForScript};
}

uint32_t parseMailEvents(std::string_view list) {
  const std::map<std::string, uint32_t> known = {{"none", 0},
                                                 {"begin", kMailBegin},
                                                 {"end", kMailEnd},
                                                 {"fail", kMailFail},
                                                 {"requeue", kMailRequeue},
                                                 {"time_limit", kMailTimeLimit},
                                                 {"array_tasks", kMailEachTask},
                                                 {"all", kMailBegin | kMailEnd | kMailFail | kMailRequeue}};
  uint32_t events = 0;
  for (const std::string& name : split(toLower(list), ',')) {
    if (!known.contains(name)) {
      throw Error("Berth has NONE, BEGIN, END, FAIL, REQUEUE, TIME_LIMIT, ARRAY_TASKS and ALL, and not '{:.80}'",
                  printable(name));
    }
    events |= known.at(name);
  }
  return events;
}

void setBinding(JobOptions& options, Text value) {
  const std::map<std::string, Binding> kinds = {{"none", Binding::kNone},       {"no", Binding::kNone},
                                                {"threads", Binding::kThreads}, {"rank", Binding::kThreads},
                                                {"cores", Binding::kCores},     {"sockets", Binding::kSockets},
                                                {"ldoms", Binding::kNumaNodes}};
  for (const std::string& word : split(value, ',')) {
    const auto kind = kinds.find(
        oneOf(word, {"none", "no", "threads", "rank", "cores", "sockets", "ldoms", "quiet", "q", "verbose", "v"}));
    options.binding = kind == kinds.end() ? options.binding : kind->second;
  }
}

Flags resourceFlags(JobOptions& options) {
  Shape& shape = options.job.request.shape;
  return {
      {"nodes", 'N', "MIN[-MAX]", "Nodes",
       [&](Text value) { std::tie(shape.minNodes, shape.maxNodes) = parseCountRange(value); }},
      {"ntasks", 'n', "N", "Tasks", store(shape.tasks, parsePositive)},
      {"ntasks-per-node", 0, "N", "Tasks on each node; with --ntasks, the most",
       store(shape.tasksPerNode, parsePositive)},
      {"tasks-per-node", 0, "N", "", store(shape.tasksPerNode, parsePositive)},
      {"cpus-per-task", 'c', "N", "CPUs for each task", store(shape.cpusPerTask, parsePositive)},
      {"mincpus", 0, "N", "The fewest CPUs on a node", store(shape.minCpus, parseCount)},
      {"hint", 0, "nomultithread", "Give each CPU a core of its own",
       [&](Text value) {
         shape.usesWholeCores = oneOf(value, {"nomultithread", "compute_bound", "multithread"}) != "multithread";
       },
       "HINT"},
      {"threads-per-core", 0, "1", "", [&](Text value) { shape.usesWholeCores = !oneOf(value, {"1"}).empty(); }},
      {"ntasks-per-core", 0, "1", "", [&](Text value) { shape.usesWholeCores = !oneOf(value, {"1"}).empty(); }},
      {"ntasks-per-socket", 0, "N", "The most tasks in a socket", store(shape.tasksPerSocket, parsePositive)},
      {"sockets-per-node", 0, "N", "Only nodes with so many sockets", store(shape.minSockets, parsePositive)},
      {"cores-per-socket", 0, "N", "Only nodes with so many cores in each",
       store(shape.minCoresPerSocket, parsePositive)},
      {"overcommit", 'O', "", "Let a node's tasks share one task's CPUs", setTo(shape.overcommits), "OVERCOMMIT"},
      {"exclusive", 0, "[exclusive]", "Whole nodes; for a step in a job, the same as --exact",
       [&](Text value) { shape.isExclusive = !oneOf(value.empty() ? "exclusive" : value, {"exclusive"}).empty(); },
       "EXCLUSIVE"},
      {"mem", 0, "SIZE", "Memory on each node; 0 for all",
       [&](Text value) { withoutMemory(shape).memoryPerNode = parseMemory(value); }},
      {"mem-per-cpu", 0, "SIZE", "Memory for each CPU",
       [&](Text value) { withoutMemory(shape).memoryPerCpu = parseMemory(value); }},
      {"mem-per-gpu", 0, "SIZE", "Memory for each GPU",
       [&](Text value) { withoutMemory(shape).memoryPerGpu = parseMemory(value); }},
      {"gres", 0, "NAME[:TYPE][:N],...", "Generic resources on each node",
       [&](Text value) {
         options.hidesGpus = toLower(value) == "none";
         options.hidesGpus ? shape.gres.clear() : setGres(shape, parseGres(value));
       },
       "GRES"},
      {"gpus", 'G', "N|TYPE:N", "GPUs over all nodes", [&](Text value) { setGpus(shape, shape.gpus, value); }},
      {"gpus-per-node", 0, "N|TYPE:N", "GPUs on each node", [&](Text value) { setGres(shape, gpusOf(value)); }},
      {"gpus-per-task", 0, "N|TYPE:N", "GPUs for each task",
       [&](Text value) { setGpus(shape, shape.gpusPerTask, value); }, "GPUS_PER_TASK"},
      {"cpus-per-gpu", 0, "N", "CPUs for each GPU", store(shape.cpusPerGpu, parsePositive)},
      {"constraint", 'C', "FEATURES", "Node features, joined by & and |", store(shape.constraint), "CONSTRAINT"},
      {"nodelist", 'w', "HOSTS|FILE", "Nodes that it must have", store(shape.requiredNodes, parseHosts)},
      {"exclude", 'x', "HOSTS|FILE", "Nodes that it must not have", store(shape.excludedNodes, parseHosts)},
  };
}

Flags jobFlags(JobOptions& options) {
  Submit& job = options.job;
  Details& details = job.details;
  return {
      {"job-name", 'J', "NAME", "The job's name", store(job.name), "JOB_NAME"},
      {"partition", 'p', "NAME,...", "Partitions; the first that can start it does", store(job.request.partitions),
       "PARTITION"},
      {"account", 'A', "NAME", "The account to charge", store(job.request.account), "ACCOUNT"},
      {"qos", 'q', "NAME", "The quality of service", store(job.request.qos), "QOS"},
      {"reservation", 0, "NAME", "Run in this reservation", store(job.request.reservation), "RESERVATION"},
      {"licenses", 'L', "NAME[:N],...", "Licences, or other shared resources",
       store(job.request.licenses, parseLicenses)},
      {"time", 't', "MINUTES|D-H:M:S", "The time limit, rounded up to minutes", store(job.timeLimit, parseDuration),
       "TIMELIMIT"},
      {"signal", 0, "SIGNAL[@S]", "Signal the steps, or with B:SIGNAL the script, S seconds before that",
       store(details.warning, parseWarning), "SIGNAL"},
      {"begin", 'b', "TIME", "Start no earlier", store(job.delay, parseDelay)},
      {"dependency", 'd', "KIND:JOB,...", "Wait for other jobs", store(options.dependency)},
      {"hold", 'H', "", "Wait for scontrol release", setTo(job.isHeld)},
      {"nice", 0, "[N]", "Lower its priority by so much (default 100)",
       [&](Text value) { job.request.nice = value.empty() ? 100 : parseNice(value); }},
      {"chdir", 'D', "DIR", "The working folder", store(details.workFolder)},
      {"comment", 0, "TEXT", "A note on the job", store(details.comment)},
      {"wckey", 0, "KEY", "Another", store(details.wckey), "WCKEY"},
      {"profile", 0, "SERIES,...|all|none", "Write task, energy, network or filesystem samples to a profile",
       store(details.sampling.profiled, parseSeries), "PROFILE"},
      {"acctg-freq", 0, "SERIES=SECONDS,...", "The time between samples, in place of the cluster's",
       [&](Text value) { details.sampling = Sampling::parseIntervals(value).over(details.sampling); }, "ACCTG_FREQ"},
      {"mail-type", 0, "EVENT,...", "Mail on BEGIN, END, FAIL, REQUEUE, TIME_LIMIT or ALL",
       store(details.mailEvents, parseMailEvents)},
      {"mail-user", 0, "ADDRESS", "Where to", store(details.mailUser)},
      {"quiet", 'Q', "", "Show only errors", setTo(options.isQuiet)},
      // These allow something, or ask for what Berth does anyway.
      {"verbose", 'v', "", "", ignore},
      {"oversubscribe", 's', "", "", ignore},
      {"use-min-nodes", 0, "", "", [&](Text) { options.usesFewestNodes = true; }},
      {"time-min", 0, "TIME", "", [](Text value) { parseDuration(value); }},
      {"wait-all-nodes", 0, "N", "", ignore},
      {"distribution", 'm', "block|cyclic", "How srun deals tasks out to nodes",
       [&](Text value) {
         options.isCyclic = oneOf(value, {"block", "block:block", "cyclic", "cyclic:block"}).starts_with('c');
       },
       "DISTRIBUTION"},
  };
}

Flags launchFlags(JobOptions& options) {
  Details& details = options.job.details;
  return {
      {"output", 'o', "PATTERN", "The file for standard output, with %j, %A, %a, %x, %N, %t and so on",
       store(details.output)},
      {"error", 'e', "PATTERN", "The file for standard error", store(details.errors)},
      {"input", 'i', "PATTERN", "The file for standard input", store(details.input)},
      {"open-mode", 0, "append|truncate", "How to open the output",
       [&](Text value) {
         details.appends = oneOf(value, {"append", "truncate", "a", "t"}).starts_with('a');
         details.truncates = !details.appends;
       },
       "OPEN_MODE"},
      {"export", 0, "ALL|NONE|NAME[=V],...", "The variables to pass on", store(options.exported), "EXPORT_ENV"},
      {"propagate", 0, "[LIMITS]", "The resource limits to pass on",
       [&](Text value) { options.limits = parseLimitNames(value.empty() ? "ALL" : value); }},
      {"test-only", 0, "", "Only say whether the job would be taken", setTo(options.job.isTrial)},
  };
}

Flags batchFlags(JobOptions& options) {
  Submit& job = options.job;
  return {
      {"wrap", 0, "COMMAND", "Run this with sh, in place of a script", store(options.wrapped)},
      {"array", 'a', "IDS[%N]", "An array of tasks, at most N at once", store(options.array), "ARRAY_INX"},
      {"requeue", 0, "", "Run it again if a node fails", [&](Text) { job.mayRequeue = true; }, "REQUEUE"},
      {"no-requeue", 0, "", "Never run it again", [&](Text) { job.mayRequeue = false; }, "NO_REQUEUE"},
      {"kill-on-invalid-dep", 0, "yes|no", "Cancel it if its dependency can no longer be met",
       store(job.details.diesWithDependency, parseYesNo)},
      {"parsable", 0, "", "Print only the job's id", setTo(options.isParsable)},
      {"wait", 'W', "", "Wait for the job, and exit as it does", setTo(options.waits), "WAIT"},
      {"ignore-pbs", 0, "", "Take #PBS and #BSUB lines for comments", setTo(options.ignoresPbs)},
  };
}

Flags stepFlags(JobOptions& options) {
  const auto setKilling = [&](Text value) { options.killsOnBadExit = value.empty() || parseYesNo(value); };
  return {
      {"jobid", 0, "JOB", "Run in this job", [&](Text value) { options.within = Selector::parse(value).id; }, "JOB_ID"},
      {"pty", 0, "", "Give task 0 a terminal", setTo(options.wantsTerminal)},
      {"label", 'l', "", "Start each line with its task's number", setTo(options.labels), "LABELIO"},
      {"unbuffered", 'u', "", "Pass on unfinished lines", setTo(options.isUnbuffered), "UNBUFFEREDIO"},
      {"mpi", 0, "none|pmi2|pmix|list", "How the MPI library finds its peers",
       [&](Text value) {
         options.mpi = oneOf(value, {"none", "pmi2", "pmix", "pmix_v3", "pmix_v4", "list"}).substr(0, 4);
       },
       "MPI_TYPE"},
      {"kill-on-bad-exit", 'K', "[0|1]", "End all tasks when one fails", setKilling, "KILL_BAD_EXIT"},
      {"exact", 0, "", "Take only the CPUs that the tasks need", setTo(options.isExact), "EXACT"},
      {"whole", 0, "", "", setTo(options.isExact, false)},
      {"overlap", 0, "", "Share CPUs with the job's other steps", setTo(options.overlaps), "OVERLAP"},
      {"cpu-bind", 0, "threads|cores|sockets|ldoms",
       "Bind each task to its CPUs, or their cores, sockets or NUMA nodes",
       [&](Text value) { setBinding(options, value); }, "CPU_BIND"},
      {"mem-bind", 0, "local|none", "Take each task's memory only from the NUMA nodes of its CPUs",
       [&](Text value) { options.bindsMemory = oneOf(value, {"local", "none"}) == "local"; }, "MEM_BIND"},
      {"cpu_bind", 0, "TYPE", "", [&](Text value) { setBinding(options, value); }},
      {"wait", 'W', "0", "", [](Text value) { oneOf(value, {"0"}); }},
  };
}

}  // namespace

Flags flagsFor(JobOptions& options, Submitter submitter) {
  Flags flags = resourceFlags(options);
  const auto add = [&](Flags more) { std::ranges::move(more, std::back_inserter(flags)); };
  add(jobFlags(options));
  if (submitter == kSalloc) {
    flags.push_back({"no-shell", 0, "", "Run nothing, and leave the job to scancel", setTo(options.hasNoShell)});
  } else {
    add(launchFlags(options));
  }
  if (submitter == kSbatch) {
    add(batchFlags(options));
  } else {
    flags.push_back({"immediate", 'I', "[SECONDS]", "Give up if it does not start in time",
                     [&](Text value) { options.immediate = value.empty() ? 1 : parseCount(value); }});
    add(submitter == kSrun ? stepFlags(options) : Flags());
  }
  static const auto names = [] {
    std::array<std::string, kRefused.size()> plain;
    std::ranges::transform(kRefused, plain.begin(), [](const auto& entry) { return replaceAll(entry.first, "=", ""); });
    return plain;
  }();
  for (size_t i = 0; i < names.size(); ++i) {
    flags.push_back(
        {names.at(i).c_str(), kRefused.at(i).second, names.at(i) == kRefused.at(i).first ? "[X]" : "X", "", [](Text) {
           throw Error("Berth does not support this option, and the job would not be the same without it");
         }});
  }
  return flags;
}

}  // namespace berth::commands
