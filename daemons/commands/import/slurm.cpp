// slurm.conf, whose syntax and many of whose keys are Berth's own.
#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/commands/import/translation.hpp"
#include "daemons/model/config_syntax.hpp"

namespace berth::commands {
namespace {

constexpr auto kNeedless = std::to_array<KeyRule>({
    {"AuthType AuthInfo AuthAlt* CredType CryptoType JobCredential*",
     "hosts have keys, and the kernel tells who a user is"},
    {"SlurmUser SlurmdUser", "the packages choose the daemons' users"},
    {"StateSaveLocation SlurmdSpoolDir PluginDir SlurmctldPidFile SlurmdPidFile", "Berth has folders of its own"},
    {"SlurmctldLogFile SlurmdLogFile SlurmSchedLog* SlurmctldDebug SlurmdDebug SlurmctldSyslogDebug "
     "SlurmdSyslogDebug DebugFlags LogTimeFormat",
     "Berth has logs of its own"},
    {"SlurmdPort TreeWidth MessageTimeout TCPTimeout BatchStartTimeout GetEnvTimeout CommunicationParameters NodeAddr "
     "NodeHostname Port ControlAddr BackupAddr",
     "each agent keeps a link to the controller"},
    {"AccountingStorageType AccountingStorageHost AccountingStoragePort AccountingStorageUser AccountingStoragePass "
     "AccountingStorageLoc AccountingStorageBackupHost AccountingStorageTRES AccountingStoreFlags "
     "AccountingStoreJobComment",
     "the controller keeps the records"},
    {"ProctrackType TaskPlugin", "jobs are in cgroups, and bound to their CPUs"},
    {"SelectType SelectTypeParameters", "jobs share nodes by CPUs, memory and generic resources"},
    {"SchedulerParameters SchedulerPort SchedulerTimeSlice FastSchedule", "the scheduler runs on each event"},
    {"ReturnToService", "a node is back once its agent answers"},
    {"TmpDisk TmpFS", "jobs cannot ask for disk"},
});

// Settings whose value asks for nothing, or for what Berth does anyway.
constexpr std::string_view kIdle =
    " inactivelimit=0 waittime=0 completewait=0 overtimelimit=0 switchtype=switch/none topologyplugin=topology/none "
    "schedulertype=sched/backfill prioritytype=priority/multifactor oversubscribe=no shared=no rootonly=no hidden=no "
    "exclusiveuser=no lln=no state=unknown state=idle cachegroups=0 usepam=0 prologflags=contain ";

using Pair = std::pair<std::string, std::string>;

// Returns what stands for it in berth.conf, if anything does.
std::optional<Pair> adapt(const Pair& pair, Statement& statement) {
  auto [key, value] = pair;
  const std::string name = toLower(key);
  const std::string whole = toLower(key + "=" + value);
  if (whole == "taskplugin=task/none") {
    return pair;
  }
  if (whole == "selecttype=select/linear") {
    statement.unsupported.emplace_back("select/linear: jobs share nodes, unless they ask for --exclusive");
    return std::nullopt;
  }
  if (name == "nodehostname") {
    statement.remarks.emplace_back("enrol each host with its NodeName, as in `berth enrol --name NAME`");
  }
  const std::string_view reason = kIdle.contains(" " + whole + " ") ? "it is so in Berth" : lookUp(kNeedless, key);
  if (!reason.empty()) {
    statement.needless.push_back(fmt::format("{}: {}", key, reason));
    return std::nullopt;
  }
  if (name == "slurmctldhost" || name == "controlmachine" || name == "backupcontroller") {
    const size_t open = value.find('(');
    return Pair("SlurmctldHost", open == std::string::npos ? value : replaceAll(value.substr(open + 1), ")", ""));
  }
  if (name == "slurmctldport") {
    return Pair(key, value.substr(0, value.find('-')));
  }
  if (whole == "schedulertype=sched/builtin") {
    return Pair("BackfillPolicy", "NONE");
  }
  if (whole == "prioritytype=priority/basic") {
    return Pair("FSWeight", "0");
  }
  if (whole == "jobcomptype=jobcomp/filetxt") {
    statement.remarks.emplace_back("each job's line is JSON");
    return Pair(key, "jobcomp/jsonl");
  }
  if (name == "jobcomploc") {
    statement.needless.emplace_back("JobCompLoc: that file has Slurm's lines, so Berth writes its own");
    return std::nullopt;
  }
  const Words plugins = {"none", "cgroup", "linux", "rapl", "ofed", "lustre", "hdf5"};
  if ((name.contains("acctgather") || name == "jobcomptype") && name.ends_with("type") &&
      !std::ranges::contains(plugins, toLower(value.substr(value.find('/') + 1)))) {
    statement.unsupported.push_back(fmt::format("{}: Berth has no such plugin", key));
    return std::nullopt;
  }
  return pair;
}

// Berth has no boards.
void countSockets(std::vector<Pair>& pairs) {
  const auto named = [&](std::string_view key) {
    return std::ranges::find(pairs, key, [](const Pair& pair) { return toLower(pair.first); });
  };
  uint64_t boards = 1;
  if (const auto found = named("boards"); found != pairs.end() && found != pairs.begin()) {
    boards = parsePositive(found->second);
    pairs.erase(found);
  }
  if (const auto found = named("socketsperboard"); found != pairs.end()) {
    *found = {"Sockets", std::to_string(boards * parsePositive(found->second))};
  }
}

// They go from the text too, which is printed. Where it cannot be read, there is no telling where a password ends.
auto pairsWithoutPasswords(std::string& text) {
  const auto namesPassword = [](std::string_view words) { return toLower(words).contains("pass"); };
  try {
    auto pairs = splitPairs(text);
    for (auto& [key, value] : pairs) {
      if (namesPassword(key) && !value.empty()) {
        text = replaceAll(text, std::exchange(value, "..."), "...");
      }
    }
    return pairs;
  } catch (const Error&) {
    if (!namesPassword(text)) {
      throw;
    }
    text = text.substr(0, text.find_first_of("= \t")) + "=...";
    throw Error("it is not all Key=Value, and is not shown, since it may hold a password");
  }
}

// A node's or partition's line keeps the options that Berth has.
void translateLine(Statement& statement) {
  auto pairs = pairsWithoutPasswords(statement.text);
  countSockets(pairs);
  const std::string kind = toLower(pairs.at(0).first);
  const bool isEntry = kind == "nodename" || kind == "partitionname";
  if (kind == "downnodes" || kind == "nodeset" || kind == "frontendname") {
    throw Error("Berth has no {} lines", pairs[0].first);
  }
  const std::string head = isEntry ? setting(pairs[0].first, pairs[0].second) : "";
  std::string entry = head;
  for (const Pair& pair : std::span(pairs).subspan(isEntry ? 1 : 0)) {
    const std::optional<Pair> adapted = adapt(pair, statement);
    if (adapted && !isEntry) {
      statement.translate(setting(adapted->first, adapted->second));
    } else if (adapted) {
      statement.translate(head + " " + setting(adapted->first, adapted->second));
      entry += statement.lines.empty() ? "" : statement.lines[0].substr(head.size());
      statement.lines.clear();
    }
  }
  if (isEntry) {
    statement.lines = {entry};
  }
}

void addFile(Translation& translation, const Source& file, Includes& includes, int depth) {
  for (Statement& statement : statementsOf(file)) {
    std::optional<Source> included;
    try {
      included = includes.follow(statement.text, file.path, depth);
      if (included) {
        statement.needless.emplace_back("its lines follow");
      } else {
        translateLine(statement);
      }
    } catch (const std::exception& error) {
      statement.unsupported.emplace_back(error.what());
    }
    translation.statements.push_back(std::move(statement));
    if (included) {
      addFile(translation, *included, includes, depth + 1);
    }
  }
}

}  // namespace

Translation fromSlurm(const Source& file, const Config::Reader& read) {
  Translation translation;
  Includes includes(read);
  addFile(translation, file, includes, 0);
  return translation;
}

}  // namespace berth::commands
