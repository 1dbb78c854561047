#include <unistd.h>

#include <set>

#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/foreign/submission.hpp"
#include "daemons/commands/lsf/requirement.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/show/node_text.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::commands {
namespace {

using Text = const std::string&;

constexpr size_t kNameLimit = 256;

constexpr Usage kUsage{
    "bsub [OPTION]... [COMMAND [ARGUMENT]...]\n\n"
    "With no COMMAND, a script is read from standard input. Options also come from its #BSUB lines.",
    "bsub -n 8 -R 'rusage[mem=4GB] span[hosts=1]' -W 1:00 -o %J.out ./solver\nbsub -J 'sweep[1-100]%10' < job.sh", true,
    true};

constexpr std::string_view kInteractive = "use srun, or salloc";
constexpr auto kRefused =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"I", kInteractive},
                                                                  {"Ip", kInteractive},
                                                                  {"Is", kInteractive},
                                                                  {"IS", kInteractive},
                                                                  {"XF", ""},
                                                                  {"a=", ""},
                                                                  {"app=", ""},
                                                                  {"c=", "use -W"},
                                                                  {"C=", ""},
                                                                  {"D=", ""},
                                                                  {"E=", "use a Prolog"},
                                                                  {"Ep=", "use an Epilog"},
                                                                  {"F=", ""},
                                                                  {"f=", ""},
                                                                  {"G=", "use -P"},
                                                                  {"g=", ""},
                                                                  {"k=", ""},
                                                                  {"L=", "start the script with #!/bin/bash -l"},
                                                                  {"p=", ""},
                                                                  {"Q=", ""},
                                                                  {"S=", ""},
                                                                  {"s=", ""},
                                                                  {"sla=", ""},
                                                                  {"sp=", "use scontrol update Nice"},
                                                                  {"T=", ""},
                                                                  {"t=", "use -W"},
                                                                  {"v=", ""},
                                                                  {"We=", "use -W"},
                                                                  {"wa=", "use sbatch --signal"},
                                                                  {"wt=", "use sbatch --signal"},
                                                                  {"nnodes=", "use -n and span[ptile=N]"},
                                                                  {"Zs", ""}});

struct Options {
  JobOptions common;
  std::string limit;
  Words requirements;
  std::string condition;
  Words hosts;
  std::array<std::optional<bool>, 2> appends;  // to the output and the errors, if they are named
};

// Sizes that name no unit have the one in the site's lsf.conf, where its users' tools look for it too.
std::string configuredUnit() {
  constexpr std::string_view kKey = "LSF_UNIT_FOR_LIMITS=";
  const fs::path folder = variable(userEnvironment(), "LSF_ENVDIR");
  const fs::path file = (folder.empty() ? "/etc" : folder) / "lsf.conf";
  const std::string text = fs::exists(file) ? readFile(file) : "";
  std::string unit;
  for (const Line& line : splitLines(text)) {
    const std::string bare = toUpper(replaceAll(replaceAll(withoutComment(line.text), " ", ""), "\"", ""));
    unit = bare.starts_with(kKey) ? bare.substr(kKey.size()) : unit;
  }
  return unit;
}

// NAME, or NAME[1-9:2,20]%4
void setName(JobOptions& options, Text value) {
  const size_t open = value.find('[');
  options.job.name = value.substr(0, open);
  options.array = open == std::string::npos ? "" : replaceAll(value.substr(open + 1), "]", "");
}

// [HOURS:]MINUTES
Seconds parseRunLimit(std::string_view text) {
  const Words parts = splitFields(text, ':');
  if (parts.size() > 2) {
    throw Error("write [HOURS:]MINUTES");
  }
  return 60 * (parseCount(parts.back()) + (parts.size() > 1 ? 60 * parseCount(parts[0]) : 0));
}

// [[[YEAR:]MONTH:]DAY:]HOUR:MINUTE
Seconds parseBegin(std::string_view text) {
  Words parts = splitFields(text, ':');
  const size_t given = parts.size();
  if (given < 2 || given > 5) {
    throw Error("write [[[YEAR:]MONTH:]DAY:]HOUR:MINUTE");
  }
  const Words today = splitFields(formatTime(currentTime(), "%Y:%m:%d"), ':');
  parts.insert(parts.begin(), today.begin(), today.begin() + static_cast<ptrdiff_t>(5 - given));
  const std::string clock = fmt::format("{:0>2}:{:0>2}", parts[3], parts[4]);
  const Seconds delay =
      parseDelay(given == 2 ? clock : fmt::format("{}-{:0>2}-{:0>2}T{}", parts[0], parts[1], parts[2], clock));
  if (delay == 0 && (given == 3 || given == 4)) {
    throw Error("that has passed; give the year too");
  }
  return delay;
}

void setGpus(Shape& shape, Text value) {
  shape.gres = parseGres("gpu:1");
  for (const std::string& item : split(value == "-" ? "" : value, ':')) {
    if (item.starts_with("num=")) {
      shape.gres = parseGres("gpu:" + replaceAll(item.substr(4), "/host", ""));
    } else if (item != "j_exclusive=yes" && item != "mode=shared") {
      refuse("-gpu " + item, "it has num");
    }
  }
}

std::string exportsOf(std::string_view list) {
  Words items;
  for (const std::string& item : splitFields(list, ',')) {
    if (trim(item).starts_with('~')) {
      refuse("-env " + item);
    }
    items.emplace_back(trim(item));
  }
  return join(items, ",");
}

Flags flagsFor(Options& options) {
  Submit& job = options.common.job;
  Details& details = job.details;
  Shape& shape = job.request.shape;
  const auto stream = [&](size_t index, bool appends) {
    return [&details, &options, index, appends](Text value) {
      (index == 0 ? details.output : details.errors) = value;
      options.appends.at(index) = appends;
    };
  };
  Flags flags = {
      {"J", 'J', "NAME|NAME[IDS]%N", "The job's name, and the tasks of an array",
       [&](Text value) { setName(options.common, value); }},
      {"q", 'q', "QUEUES", "The partitions",
       [&](Text value) { job.request.partitions = join(split(value, ' '), ","); }},
      {"n", 'n', "N", "Tasks; of MIN,MAX it takes the first",
       [&](Text value) { shape.tasks = parsePositive(splitFields(value, ',')[0]); }},
      {"R", 'R', "REQUIREMENT", "select[...], rusage[...], span[...] and affinity[...]",
       [&](Text value) { options.requirements.push_back(value); }},
      {"M", 'M', "SIZE", "Memory on each node", store(options.limit)},
      {"W", 'W', "H:M|MINUTES", "The time limit", store(job.timeLimit, parseRunLimit)},
      {"gpu", 0, "num=N", "GPUs on each node", [&](Text value) { setGpus(shape, value); }},
      {"x", 'x', "", "Whole nodes", setTo(shape.isExclusive)},
      {"m", 'm', "HOSTS", "Only these nodes", [&](Text value) { options.hosts = split(value, ' '); }},
      {"P", 'P', "NAME", "The account to charge", store(job.request.account)},
      {"U", 'U', "NAME", "Run in this reservation", store(job.request.reservation)},
      {"o", 'o', "FILE", "Add its output to this file, with %J and %I", stream(0, true)},
      {"oo", 0, "FILE", "Or overwrite it", stream(0, false)},
      {"e", 'e', "FILE", "The same, for its errors", stream(1, true)},
      {"eo", 0, "FILE", "Or overwrite it", stream(1, false)},
      {"i", 'i', "FILE", "Its input", store(details.input)},
      {"cwd", 0, "DIR", "The working folder", store(details.workFolder)},
      {"env", 0, "all|none|NAME[=V],...", "The variables to pass on", store(options.common.exported, exportsOf)},
      {"w", 'w', "CONDITION", "Wait for other jobs, as in 'done(12) && ended(name)'", store(options.condition)},
      {"b", 'b', "DAY:HOUR:MINUTE", "Start no earlier", store(job.delay, parseBegin)},
      {"H", 'H', "", "Wait for scontrol release", setTo(job.isHeld)},
      {"K", 'K', "", "Wait for the job, and exit as it does", setTo(options.common.waits)},
      {"r", 'r', "", "Run it again if a node fails", [&](Text) { job.mayRequeue = true; }},
      {"rn", 0, "", "", [&](Text) { job.mayRequeue = false; }},
      {"ti", 0, "", "Cancel it if its condition can no longer be met", setTo(details.diesWithDependency)},
      {"B", 'B', "", "Mail when it begins", [&](Text) { details.mailEvents |= kMailBegin; }},
      {"N", 'N', "", "Mail when it ends", [&](Text) { details.mailEvents |= kMailEnd; }},
      {"u", 'u', "ADDRESS", "Where to", store(details.mailUser)},
      {"Jd", 0, "TEXT", "A note on the job", store(details.comment)}};
  addRefusals(flags, kRefused);
  return flags;
}

// As in LSF, the shell reads the words, but one that has a space stays one.
std::string commandLine(Arguments words) {
  std::error_code ignored;
  for (std::string& word : words) {
    word = (words.size() > 1 || fs::exists(word, ignored)) &&
                   (word.empty() || word.find_first_of(" \t\n") != std::string::npos)
               ? displayCommand({word})
               : word;
  }
  return join(words, " ");
}

// A script that is named runs in place, if it can.
Script loadScript(Arguments operands) {
  if (operands.empty()) {
    return Script::parse(readInput(), Dialect::kLsf);
  }
  const bool isScript = fs::is_regular_file(operands[0]) && fs::file_size(operands[0]) <= kScriptLimit &&
                        ::access(operands[0].c_str(), R_OK) == 0;
  const std::string text = isScript ? readFile(operands[0]) : "";
  const bool hasDirectives = text.contains("#BSUB") && !text.contains('\0');
  if (hasDirectives && operands.size() == 1 && ::access(operands[0].c_str(), X_OK) != 0) {
    return Script::parse(text, Dialect::kLsf);
  }
  operands[0] = hasDirectives ? fs::absolute(operands[0]).native() : operands[0];
  return {commandLine(operands) + "\n",
          hasDirectives ? Script::parse(text, Dialect::kLsf).directives : std::vector<Script::Directive>()};
}

std::string patternFor(const std::string& file, bool isArray, const char* ending) {
  const std::string path =
      literalPattern(file) + (fs::is_directory(file) || file.ends_with('/') ? fmt::format("/%%J.{}", ending) : "");
  return replaceAll(replaceAll(path, "%%J", "%A"), "%%I", isArray ? "%a" : "0");
}

// Berth has one figure, which is both reserved and the limit.
void settleMemory(const Options& options, Request& request) {
  const std::string unit = configuredUnit();
  for (const std::string& requirement : options.requirements) {
    addRequirement(request, requirement, unit.empty() ? "MB" : unit);
  }
  Shape& shape = request.shape;
  if (shape.memoryPerCpu > 0 && (shape.memoryPerNode || !options.limit.empty())) {
    refuse("memory for each task beside memory for each host", "give one of them");
  }
  if (!options.limit.empty()) {
    shape.memoryPerNode =
        std::max(shape.memoryPerNode.value_or(0), parseLsfSize(options.limit, unit.empty() ? "KB" : unit));
  }
  if (shape.memoryPerCpu > 0) {
    shape.memoryPerCpu =
        (shape.memoryPerCpu + std::max<uint64_t>(shape.cpusPerTask, 1) - 1) / std::max<uint64_t>(shape.cpusPerTask, 1);
  }
}

// The caller's jobs in the queue, or else the newest that has ended.
Words idsOfName(Client& client, const std::string& name) {
  const Listing listing(client, {.users = {::geteuid()}}, true, false);
  std::set<JobId> queued;
  JobId newest = 0;
  for (const JobRow& row : listing.rows) {
    if (row->name == name || (name.ends_with('*') && row->name.starts_with(name.substr(0, name.size() - 1)))) {
      newest = row->family();
      if (row->ended == 0) {
        queued.insert(newest);
      }
    }
  }
  if (newest == 0) {
    throw Error("{:.80}: No matching job found. Job not submitted", printable(name));
  }
  queued.insert(newest);
  Words ids;
  std::ranges::transform(queued, std::back_inserter(ids), [](JobId id) { return std::to_string(id); });
  return ids;
}

std::string allBut(Client& client, const Words& hosts) {
  const ClusterView cluster = client.describeNodes();
  const std::vector<const NodeView*> named = nodesNamed(cluster, hosts);
  const std::set<const NodeView*> allowed(named.begin(), named.end());
  Words others;
  for (const NodeView& node : cluster.nodes) {
    if (!allowed.contains(&node)) {
      others.push_back(node.record.name);
    }
  }
  return compressHosts(others);
}

}  // namespace

int bsub(const Arguments& arguments) {
  Options options;
  const Flags flags = flagsFor(options);
  const Script script = loadScript(parseFlags(flags, kUsage, arguments));
  options = {};
  script.apply(flags, kUsage);
  Words ofScript = std::exchange(options.requirements, {});
  parseFlags(flags, kUsage, arguments);
  options.requirements = options.requirements.empty() ? std::move(ofScript) : options.requirements;
  script.requireNoForeignLine("bsub");

  Client client;
  Submit& job = options.common.job;
  Details& details = job.details;
  const bool isArray = !options.common.array.empty();
  const bool namesQueue = !job.request.partitions.empty();
  details.dialect = Dialect::kLsf;
  details.appends = options.appends[0].value_or(options.appends[1].value_or(false));
  if (options.appends[1].value_or(details.appends) != details.appends) {
    refuse("adding to one file and overwriting the other", "give -o with -e, or -oo with -eo");
  }
  if (details.workFolder.contains('%')) {
    refuse("-cwd " + details.workFolder, "make the folder in the script");
  }
  const char* usualOutput = isArray ? "lsf-%J_%I.out" : "lsf-%J.out";
  details.output = patternFor(details.output.empty() ? usualOutput : details.output, isArray, "out");
  details.errors = patternFor(details.errors, isArray, "err");
  details.input = patternFor(details.input, isArray, "");
  job.mayRequeue = job.mayRequeue.value_or(false);
  job.request.shape.tasks = std::max<uint64_t>(job.request.shape.tasks, 1);
  for (const Line& line : splitLines(script.text)) {
    if (job.name.empty() && !trim(line.text).starts_with('#')) {
      job.name = printable(trim(line.text)).substr(0, kNameLimit);
    }
  }
  settleMemory(options, job.request);
  job.request.shape.excludedNodes = options.hosts.empty() ? "" : allBut(client, options.hosts);
  options.common.dependency = translateCondition(options.condition, [&](Text name) { return idsOfName(client, name); });

  const Submitted submitted =
      submitForeign(client, options.common, (script.text.starts_with("#!") ? "" : "#!/bin/sh\n") + script.text,
                    {{"LS_SUBCWD", fs::current_path()}, {"LSB_SUB_HOST", hostName()}});
  fmt::print("Job <{}> is submitted to {}queue <{}>.\n", submitted.job, namesQueue ? "" : "default ",
             submitted.partitions);
  return options.common.waits ? awaitExitCode(client, submitted.job, options.common) : 0;
}

}  // namespace berth::commands
