// The one table of berth.conf's options. The parser, `scontrol show config` and the manual all come from it.
#include "daemons/model/config_options.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <array>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth {
namespace {

template <auto Member, auto Parse, typename Target>
void set(Target& target, std::string_view value) {
  target.*Member = Parse(value);
}

template <auto Member, auto Parse>
void setHardware(NodeConfig& node, std::string_view value) {
  node.hardware.*Member = Parse(value);
}

std::string text(std::string_view value) { return std::string(value); }
Words words(std::string_view value) { return split(value, ','); }
Words wordsOrAll(std::string_view value) { return toUpper(value) == "ALL" ? Words() : words(value); }
uint64_t countOrUnlimited(std::string_view value) { return toUpper(value) == "UNLIMITED" ? 0 : parseCount(value); }
Megabytes memory(std::string_view value) { return toUpper(value) == "UNLIMITED" ? 0 : parseMemory(value); }
Seconds durationOrNone(std::string_view value) { return toUpper(value) == "NONE" ? 0 : parseDuration(value); }

// Keeps the text, once it is known to parse.
template <auto Parse>
std::string checked(std::string_view value) {
  Parse(value);
  return text(value);
}

std::string path(std::string_view value) {
  if (!value.empty() && !value.starts_with('/')) {
    throw Error("give the full path, starting with /");
  }
  return text(value);
}

uint64_t port(std::string_view value) {
  if (parsePositive(value) > UINT16_MAX) {
    throw Error("a port is at most 65535");
  }
  return parsePositive(value);
}

std::string oneOf(std::string_view value, const Words& choices) {
  std::string choice = toLower(value);
  if (std::ranges::find(choices, choice) == choices.end()) {
    throw Error("Berth takes {}, not '{:.80}'", join(split(join(choices, " "), ' '), " or "), printable(value));
  }
  return choice;
}

std::string mpi(std::string_view value) { return oneOf(value, {"none", "pmi2", "pmix"}); }
bool overrides(std::string_view value) { return !oneOf(value, {"config_overrides", ""}).empty(); }
bool binds(std::string_view value) { return oneOf(value, {"task/affinity", "task/none"}) == "task/affinity"; }

using S = Settings;
constexpr auto kSettings = std::to_array<Option<S>>({
    {"ClusterName", "", "berth", set<&S::clusterName, text>, "The cluster's name, as jobs see it.",
     Scope::kSentToNodes},
    {"ControllerHost", "SlurmctldHost", "", set<&S::controllerHost, text>,
     "The name or address by which nodes reach the controller. By default, its host name."},
    {"ControllerAddress", "", "", set<&S::controllerAddress, text>, "The address that it listens on. By default, all."},
    {"ControllerPort", "SlurmctldPort", "6817", set<&S::controllerPort, port>, "The port that it listens on."},
    {"StateSaveLocation", "", "/var/lib/berth", set<&S::stateFolder, path>,
     "The folder of the job database and the controller's key, on a local disk."},
    {"Admins", "", "", set<&S::admins, words>,
     "Users and @groups who may do everything. Root and the controller's own user always may."},
    {"Operators", "", "", set<&S::operators, words>, "Users and @groups who may change any job, node or partition."},
    {"MaxJobCount", "", "10000000", set<&S::maxJobCount, parsePositive>,
     "The most jobs in the queue. An array's waiting tasks count as one, except with aftercorr."},
    {"MaxArraySize", "", "4000001", set<&S::maxArraySize, parseCount>, "One more than the highest task id."},
    {"FirstJobId", "", "1", set<&S::firstJobId, parsePositive>, "The lowest id that a new job gets."},
    {"MinJobAge", "", "300", set<&S::minJobAge, parseCount>,
     "Seconds for which squeue and scontrol show a job that has ended. sacct always does."},
    {"JobRequeue", "", "YES", set<&S::jobRequeue, parseYesNo>, "Whether batch jobs may be requeued, unless they say."},
    {"DefMemPerCPU", "", "0", set<&S::defaultMemoryPerCpu, memory>,
     "Memory for a job that asks for none. With no default, such a job reserves none and has no limit."},
    {"DefMemPerNode", "", "0", set<&S::defaultMemoryPerNode, memory>, "The same, for each node."},
    {"MaxMemPerNode", "", "UNLIMITED", set<&S::maxMemoryPerNode, memory>,
     "The most that a job may ask for on a node. With no other default, it is the default too."},
    {"GresTypes", "", "", set<&S::gresTypes, words>,
     "If set, the only generic resources that NodeName lines may name."},
    {"TimeLimitUnit", "", "60", set<&S::timeLimitUnit, parsePositive>,
     "Time limits are rounded up to so many seconds."},
    {"NodeTimeout", "SlurmdTimeout", "300", set<&S::nodeTimeout, parsePositive>,
     "Seconds of silence after which a node is down, and its jobs are requeued or fail.", Scope::kSentToNodes},
    {"AgentParameters", "SlurmdParameters", "", set<&S::trustsNodeLines, overrides>,
     "With config_overrides, a node may claim more hardware than it has."},
    {"MailProg", "", "/usr/bin/mail", set<&S::mailProgram, path>,
     "Run with -s SUBJECT and an address, for --mail-type."},
    {"MpiDefault", "", "none", set<&S::mpiDefault, mpi>, "srun's --mpi: none, pmi2 or pmix."},
    {"SrunPortRange", "", "", set<&S::srunPorts, checked<parsePortRange>>,
     "The ports that srun may listen on, as in 60001-63000. By default, any."},
    {"LogSize", "", "20M", set<&S::logSize, parseMemory>, "The size at which a log rotates. Five old ones are kept.",
     Scope::kSentToNodes},
    {"KillWait", "", "30", set<&S::killWait, parseCount>, "Seconds from a job's SIGTERM to its SIGKILL.",
     Scope::kSentToNodes},
    {"UnkillableStepTimeout", "", "60", set<&S::unkillableTimeout, parsePositive>,
     "Seconds after SIGKILL at which a process that is still there drains its node.", Scope::kSentToNodes},
    {"Prolog", "", "", set<&S::prolog, path>,
     "Runs on each node before a job. A failure drains the node and requeues the job.", Scope::kSentToNodes},
    {"Epilog", "", "", set<&S::epilog, path>, "Runs on each node after a job. A failure drains the node.",
     Scope::kSentToNodes},
    {"PrologEpilogTimeout", "", "600", set<&S::prologTimeout, parsePositive>,
     "Seconds after which either counts as failed.", Scope::kSentToNodes},
    {"HealthCheckProgram", "", "", set<&S::healthProgram, path>,
     "Runs on each node, for up to a minute. While it fails the node is drained, with its last line as the reason.",
     Scope::kSentToNodes},
    {"HealthCheckInterval", "", "300", set<&S::healthInterval, parsePositive>, "Seconds between its runs.",
     Scope::kSentToNodes},
    {"PropagateResourceLimits", "", "ALL", set<&S::propagatedLimits, checked<parseLimitNames>>,
     "The submitter's soft limits that a job gets: ALL, NONE, or names such as CORE,NOFILE.", Scope::kSentToNodes},
    {"PropagateResourceLimitsExcept", "", "NONE", set<&S::withheldLimits, checked<parseLimitNames>>,
     "Those among them that it does not get.", Scope::kSentToNodes},
    {"TaskPlugin", "", "task/affinity", set<&S::bindsCpus, binds>, "With task/none, jobs are not bound to their CPUs.",
     Scope::kSentToNodes},
    {"SpoolDir", "SlurmdSpoolDir", "/var/spool/berth", set<&S::spoolFolder, path>,
     "The folder of the host's credential and of running jobs' scripts, on a local disk.", Scope::kNodeOnly},
    {"AllowSystemUsers", "", "NO", set<&S::allowsSystemUsers, parseYesNo>,
     "Whether root and the other users below FirstUserId may run jobs.", Scope::kNodeOnly},
    {"FirstUserId", "", "1000", set<&S::firstUserId, parsePositive>, "The lowest uid of a person.", Scope::kNodeOnly},
    {"CgroupRoot", "", "", set<&S::cgroupRoot, path>,
     "A cgroup v2 folder in which to make the jobs' cgroups. By default the agent's own, if systemd delegated it.",
     Scope::kNodeOnly},
    {"GpuDevices", "", "/dev/nvidia[0-9]*", set<&S::gpuDevices, path>, "A shell pattern for the GPUs' device files.",
     Scope::kNodeOnly},
});

using N = NodeConfig;
constexpr auto kNodeOptions = std::to_array<Option<N>>({
    {"CPUs", "Procs", "0", setHardware<&Hardware::cpus, parseCount>,
     "Hardware threads for jobs. 0 is the product of the next three, or else what the agent finds."},
    {"Sockets", "", "0", setHardware<&Hardware::sockets, parseCount>, "Sockets."},
    {"CoresPerSocket", "", "0", setHardware<&Hardware::coresPerSocket, parseCount>, "Cores in each."},
    {"ThreadsPerCore", "", "0", setHardware<&Hardware::threadsPerCore, parseCount>, "Threads in each."},
    {"RealMemory", "", "0", setHardware<&Hardware::memory, parseMemory>, "Memory for jobs. 0 is what the agent finds."},
    {"Gres", "", "", setHardware<&Hardware::gres, parseGres>,
     "Generic resources, as in gpu:a100:4,fpga:1. Unless it names gpu, the GPUs that the agent finds are added."},
    {"Features", "Feature", "", set<&N::features, words>, "Names for --constraint."},
    {"Weight", "", "1", set<&N::weight, parseCount>, "Lighter nodes are used first."},
});

using P = PartitionConfig;
constexpr auto kPartitionOptions = std::to_array<Option<P>>({
    {"Nodes", "", "", set<&P::nodes, text>, "A list of hosts, or ALL."},
    {"Default", "", "NO", set<&P::isDefault, parseYesNo>,
     "Whether it takes the jobs that name none. The last such partition does, or else the first of all."},
    {"State", "", "UP", set<&P::state, parsePartitionState>,
     "UP; DOWN starts no jobs; DRAIN takes no new ones; INACTIVE does neither."},
    {"MaxTime", "", "UNLIMITED", set<&P::maxTime, parseDuration>, "The longest time limit."},
    {"DefaultTime", "", "NONE", set<&P::defaultTime, durationOrNone>,
     "The limit of a job that gives none. NONE is MaxTime."},
    {"MinNodes", "", "0", set<&P::minNodes, parseCount>, "The fewest nodes for a job."},
    {"MaxNodes", "", "UNLIMITED", set<&P::maxNodes, countOrUnlimited>, "The most."},
    {"DefMemPerCPU", "", "0", set<&P::defaultMemoryPerCpu, memory>, "In place of the cluster's."},
    {"DefMemPerNode", "", "0", set<&P::defaultMemoryPerNode, memory>, "In place of the cluster's."},
    {"MaxMemPerNode", "", "UNLIMITED", set<&P::maxMemoryPerNode, memory>, "In place of the cluster's."},
    {"AllowGroups", "", "ALL", set<&P::allowedGroups, wordsOrAll>, "The groups whose members may submit."},
});

constexpr std::array<std::string_view, 4> kPartitionStates = {"UP", "DOWN", "DRAIN", "INACTIVE"};

template <typename Target>
std::string describe(std::string_view heading, std::span<const Option<Target>> options, Scope scope) {
  std::string table = fmt::format("\n## {}\n\n| Key | Default | Meaning |\n|---|---|---|\n", heading);
  for (const Option<Target>& option : options) {
    if (option.scope == scope) {
      table += fmt::format("| {}{}{} | {} | {} |\n", option.name, option.alias.empty() ? "" : ", ", option.alias,
                           option.fallback.empty() ? "" : fmt::format("`{}`", option.fallback), option.help);
    }
  }
  return table;
}

}  // namespace

std::span<const Option<Settings>> optionsOf(const Settings&) { return kSettings; }
std::span<const Option<NodeConfig>> optionsOf(const NodeConfig&) { return kNodeOptions; }
std::span<const Option<PartitionConfig>> optionsOf(const PartitionConfig&) { return kPartitionOptions; }

std::string describeOptions() {
  return describe<S>("The controller's settings", kSettings, Scope::kController) +
         describe<S>("Settings that the controller sends to nodes", kSettings, Scope::kSentToNodes) +
         describe<S>("Settings that a node takes from its own file only", kSettings, Scope::kNodeOnly) +
         describe<N>("NodeName lines", kNodeOptions, Scope::kController) +
         describe<P>("PartitionName lines", kPartitionOptions, Scope::kController);
}

PartitionState parsePartitionState(std::string_view text) {
  const auto* found = std::ranges::find(kPartitionStates, toUpper(text));
  if (found == kPartitionStates.end()) {
    throw Error("a partition's state is UP, DOWN, DRAIN or INACTIVE, not '{:.80}'", printable(text));
  }
  return static_cast<PartitionState>(found - kPartitionStates.begin());
}

std::string_view nameOf(PartitionState state) { return kPartitionStates.at(static_cast<size_t>(state)); }

IndexSet parseLimitNames(std::string_view text) {
  constexpr auto kLimits = std::to_array<std::pair<std::string_view, uint32_t>>({{"AS", RLIMIT_AS},
                                                                                 {"CORE", RLIMIT_CORE},
                                                                                 {"CPU", RLIMIT_CPU},
                                                                                 {"DATA", RLIMIT_DATA},
                                                                                 {"FSIZE", RLIMIT_FSIZE},
                                                                                 {"MEMLOCK", RLIMIT_MEMLOCK},
                                                                                 {"NOFILE", RLIMIT_NOFILE},
                                                                                 {"NPROC", RLIMIT_NPROC},
                                                                                 {"RSS", RLIMIT_RSS},
                                                                                 {"STACK", RLIMIT_STACK}});
  std::vector<uint32_t> numbers;
  for (const std::string& word : split(toUpper(text), ',')) {
    const size_t before = numbers.size();
    for (const auto& [name, number] : kLimits) {
      if (word == name || word == "ALL") {
        numbers.push_back(number);
      }
    }
    if (numbers.size() == before && word != "NONE") {
      throw Error("'{:.80}' is not ALL, NONE, AS, CORE, CPU, DATA, FSIZE, MEMLOCK, NOFILE, NPROC, RSS or STACK",
                  printable(word));
    }
  }
  return IndexSet::of(numbers);
}

IndexSet parsePortRange(std::string_view text) {
  const Words ends = split(text, '-');
  if (ends.empty()) {
    return {};
  }
  if (ends.size() != 2 || port(ends[0]) > port(ends[1])) {
    throw Error("write a range of ports as in 60001-63000");
  }
  return IndexSet::range(port(ends[0]), port(ends[1]) - port(ends[0]) + 1);
}

}  // namespace berth
