// The one table of berth.conf's settings, and of the options of its nodes, partitions and licences. The parser,
// `scontrol show config` and the manual all come from it.
#include "daemons/model/config_options.hpp"

#include <algorithm>
#include <array>

#include "daemons/model/option_values.hpp"

namespace berth {
namespace {

using namespace values;

template <auto Member, auto Parse>
void setHardware(NodeConfig& node, std::string_view value) {
  node.hardware.*Member = Parse(value);
}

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

uint64_t portOrNone(std::string_view value) { return value == "0" ? 0 : parsePort(value); }

Words hostNames(std::string_view value) {
  if (value.find_first_of("+() \t") != std::string_view::npos) {
    throw Error("give names or addresses, with only commas between them");
  }
  return words(value);
}

std::string postgresUrl(std::string_view value) {
  if (!value.empty() && !value.starts_with("postgresql://") && !value.starts_with("postgres://")) {
    throw Error("write it as postgresql://USER@HOST/DATABASE");
  }
  // libpq would take part of a password for the host or the port, and quote it in its errors.
  if (const size_t at = value.rfind('@');
      at != std::string_view::npos && value.find_first_of("/?@", value.find("://") + 3) != at) {
    throw Error("in a password, write / as %2F, ? as %3F and @ as %40");
  }
  return text(value);
}

template <uint64_t kMost>
uint64_t upTo(std::string_view value) {
  if (parsePositive(value) > kMost) {
    throw Error("it is at most {}", kMost);
  }
  return parsePositive(value);
}

Seconds interval(std::string_view value) {
  return isNumber(value) ? parsePositive(value) : std::max<Seconds>(parseDuration(value), 1);
}

double decay(std::string_view value) {
  if (parseDecimal(value) > 1) {
    throw Error("it is at most 1");
  }
  return parseDecimal(value);
}

std::string policy(std::string_view value) { return oneOf(value, policyNames()); }
auto backfill(std::string_view value) {
  return choice<BackfillPolicy>(value, {"firstfit", "bestfit", "shortest", "none"});
}
auto nodePolicy(std::string_view value) { return choice<NodePolicy>(value, {"minresource", "pack", "spread"}); }
auto overuse(std::string_view value) { return choice<OveruseAction>(value, {"cancel", "requeue"}); }
auto preemptType(std::string_view value) {
  return choice<PreemptType>(value, {"", "preempt/partition_prio", "preempt/qos", "preempt/none"});
}

// Limits and QOS are always enforced.
bool enforces(std::string_view value) {
  bool needsAccounts = false;
  for (const std::string& word : words(value)) {
    needsAccounts = oneOf(word, {"associations", "limits", "qos", "safe", "none"}) == "associations" || needsAccounts;
  }
  return needsAccounts;
}

std::string mpi(std::string_view value) { return oneOf(value, {"none", "pmi2", "pmix"}); }
bool overrides(std::string_view value) { return !oneOf(value, {"config_overrides", ""}).empty(); }
bool binds(std::string_view value) { return oneOf(value, {"task/affinity", "task/none"}) == "task/affinity"; }

// As in FAMILY/NAME, or just NAME. It becomes part of a file's name.
std::string plugin(std::string_view family, std::string_view value) {
  const std::string whole = replaceAll(toLower(value), "acct_gather_infiniband/", "acct_gather_interconnect/");
  const std::string prefix = fmt::format("{}/", family);
  const std::string name = whole.starts_with(prefix) ? whole.substr(prefix.size()) : whole;
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    throw Error("write {}NAME, with letters, digits and _ in the name", prefix);
  }
  return name.empty() || name == "none" ? "" : prefix + name;
}

std::string taskPlugin(std::string_view value) { return plugin("jobacct_gather", value); }
std::string energyPlugin(std::string_view value) { return plugin("acct_gather_energy", value); }
std::string networkPlugin(std::string_view value) { return plugin("acct_gather_interconnect", value); }
std::string filesystemPlugin(std::string_view value) { return plugin("acct_gather_filesystem", value); }
std::string profilePlugin(std::string_view value) { return plugin("acct_gather_profile", value); }
std::string completionPlugin(std::string_view value) { return plugin("jobcomp", value); }
std::string inventoryPlugin(std::string_view value) { return plugin("inventory", value); }

Sampling intervals(std::string_view value) { return Sampling::parseIntervals(value).over({.task = 30}); }

using S = Settings;
constexpr Scope kPolicy = Scope::kScheduler;
constexpr auto kSettings = std::to_array<Option<S>>({
    {"ClusterName", "", "berth", set<&S::clusterName, text>, "The cluster's name, as jobs see it.",
     Scope::kSentToNodes},
    {"ControllerHost", "SlurmctldHost", "", set<&S::controllerHosts, hostNames>,
     "The names or addresses by which nodes reach the controller and any standbys, with commas. By default, its host "
     "name."},
    {"ControllerAddress", "", "", set<&S::controllerAddress, text>, "The address that it listens on. By default, all."},
    {"ControllerPort", "SlurmctldPort", "6817", set<&S::controllerPort, parsePort>, "The port that it listens on."},
    {"StateSaveLocation", "", "/var/lib/berth", set<&S::stateFolder, path>,
     "The folder of the job database and the controller's key, on a local disk."},
    {"DatabaseURL", "", "", set<&S::databaseUrl, postgresUrl>,
     "A PostgreSQL database, in place of SQLite, as in postgresql://berth@db/berth. Standby controllers need one."},
    {"ControllerTimeout", "SlurmctldTimeout", "5", set<&S::controllerTimeout, upTo<65533>>,
     "Seconds of the active controller's silence after which a standby takes over."},
    {"MetricsAddress", "", "127.0.0.1", set<&S::metricsAddress, text>,
     "The address on which it serves /metrics and /health, to anybody. Empty for all."},
    {"MetricsPort", "", "6819", set<&S::metricsPort, portOrNone>, "Their port, or 0 for none."},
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
    {"SchedulerPolicy", "", "fairshare", set<&S::policy, policy>,
     "fairshare, easy, sjbf or responsive. The last three change the defaults of the settings here.", kPolicy},
    {"PriorityBase", "", "1000000", set<&S::basePriority, parseDecimal>, "What every priority starts from.", kPolicy},
    {"QueueTimeWeight", "", "1", set<&S::ageWeight, parseDecimal>, "Priority for each minute of waiting.", kPolicy},
    {"XFactorWeight", "", "0", set<&S::expansionWeight, parseDecimal>, "For the expansion factor.", kPolicy},
    {"XFMinWCLimit", "", "0", set<&S::expansionFloor, seconds>,
     "Seconds below which a time limit does not raise that factor further.", kPolicy},
    {"TargetXFactorWeight", "", "1", set<&S::targetWeight, parseDecimal>, "For its nearness to a QOS's XFTarget.",
     kPolicy},
    {"ProcWeight", "", "0", set<&S::cpuWeight, parseNice>, "For each CPU. Below zero it favours small jobs.", kPolicy},
    {"NodeWeight", "", "0", set<&S::nodeWeight, parseNice>, "For each node.", kPolicy},
    {"PartitionWeight", "ClassWeight", "1", set<&S::partitionWeight, parseDecimal>,
     "For the partition's PriorityJobFactor.", kPolicy},
    {"QOSWeight", "", "1", set<&S::qosWeight, parseDecimal>, "For the QOS's Priority.", kPolicy},
    {"UserWeight", "", "1", set<&S::userWeight, parseDecimal>, "For the user's.", kPolicy},
    {"GroupWeight", "", "1", set<&S::groupWeight, parseDecimal>, "For the group's.", kPolicy},
    {"AccountWeight", "", "1", set<&S::accountWeight, parseDecimal>, "For the account's.", kPolicy},
    {"JobWeight", "", "1", set<&S::jobWeight, parseDecimal>, "For the job's own weight, which is minus its --nice.",
     kPolicy},
    {"ResponseWeight", "", "0", set<&S::responseWeight, parseDecimal>, "For being small and probably short.", kPolicy},
    {"OverdueAfter", "", "NONE", set<&S::overdueAfter, durationOrNone>,
     "The wait after which a job goes before all that are not overdue. It is shorter for a wide job.", kPolicy},
    {"FSWeight", "", "20", set<&S::fairShareWeight, parseDecimal>,
     "For each point of a percentage by which usage is below its target, times one of the next three.", kPolicy},
    {"FSUserWeight", "", "1", set<&S::userShareWeight, parseDecimal>, "For the user's usage.", kPolicy},
    {"FSGroupWeight", "", "1", set<&S::groupShareWeight, parseDecimal>, "For the group's, if it has a target.",
     kPolicy},
    {"FSAccountWeight", "", "1", set<&S::accountShareWeight, parseDecimal>, "For the account's, if it has a target.",
     kPolicy},
    {"FSInterval", "", "86400", set<&S::fairShareInterval, interval>, "Seconds in a window of usage.", kPolicy},
    {"FSDepth", "", "14", set<&S::fairShareDepth, upTo<1000>>, "The windows that count.", kPolicy},
    {"FSDecay", "", "0.8", set<&S::fairShareDecay, decay>, "How much each counts, beside the one after it.", kPolicy},
    {"BackfillPolicy", "", "FIRSTFIT", set<&S::backfill, backfill>,
     "Which job fills a gap first: FIRSTFIT, by priority; BESTFIT, by most CPUs; SHORTEST, by time limit; or NONE.",
     kPolicy},
    {"ReservationDepth", "", "1", set<&S::reservationDepth, upTo<1000>>,
     "The waiting jobs in each partition that have a priority reservation.", kPolicy},
    {"BackfillDepth", "", "5000", set<&S::backfillDepth, parsePositive>,
     "The different shapes of job in each partition, from the top, that are tried for a gap.", kPolicy},
    {"NodeAllocationPolicy", "", "MINRESOURCE", set<&S::nodePolicy, nodePolicy>,
     "Among nodes of one Weight: MINRESOURCE, the smallest; PACK, the fullest; or SPREAD, the emptiest.", kPolicy},
    {"SharedResourceShortcut", "LSB_SHARED_RSRC_ENH", "YES", set<&S::checksLicensesFirst, parseYesNo>,
     "Whether a job that lacks a licence is passed over without a look at the nodes.", kPolicy},
    {"SkipFullNodes", "LSB_SKIP_FULL_HOSTS", "YES", set<&S::skipsFullNodes, parseYesNo>,
     "Whether full nodes are left out of the search, unless a job on them could be preempted.", kPolicy},
    {"Licenses", "", "", set<&S::licenses, parseLicenses>, "Pools for the whole cluster, as in matlab:10,ansys:4.",
     kPolicy},
    {"AccountingStorageEnforce", "", "", set<&S::needsAccounts, enforces>,
     "With associations, only users who have an account may submit.", kPolicy},
    {"PreemptMode", "", "", set<&S::preemptMode, parsePreemptMode>, "The default of the partitions.", kPolicy},
    {"PreemptType", "", "", set<&S::preemptType, preemptType>,
     "preempt/partition_prio, preempt/qos or preempt/none. By default, both kinds apply.", kPolicy},
    {"MemoryOveruse", "", "CANCEL", set<&S::memoryOveruse, overuse>,
     "What happens to a job that uses more memory than it has: CANCEL or REQUEUE.", kPolicy},
    {"SwapOveruse", "", "CANCEL", set<&S::swapOveruse, overuse>, "The same, for its memory and swap together.",
     kPolicy},
    {"AllowedSwapSpace", "", "0", set<&S::swapPercent, parseCount>, "A job's swap, in percent of its memory.",
     Scope::kSentToNodes},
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
    {"PatchCheckProgram", "", "", set<&S::patchCheckProgram, path>,
     "Runs on each host once a rollout has restarted its daemon. A failure takes the patch back everywhere.",
     Scope::kSentToNodes},
    {"PropagateResourceLimits", "", "ALL", set<&S::propagatedLimits, checked<parseLimitNames>>,
     "The submitter's soft limits that a job gets: ALL, NONE, or names such as CORE,NOFILE.", Scope::kSentToNodes},
    {"PropagateResourceLimitsExcept", "", "NONE", set<&S::withheldLimits, checked<parseLimitNames>>,
     "Those among them that it does not get.", Scope::kSentToNodes},
    {"TaskPlugin", "", "task/affinity", set<&S::bindsCpus, binds>, "With task/none, jobs are not bound to their CPUs.",
     Scope::kSentToNodes},
    {"JobAcctGatherType", "", "jobacct_gather/cgroup", set<&S::taskGatherer, taskPlugin>,
     "What measures tasks. jobacct_gather/linux leaves out the job's cgroup; jobacct_gather/none records no usage.",
     Scope::kSentToNodes},
    {"AcctGatherEnergyType", "", "", set<&S::energyGatherer, energyPlugin>, "acct_gather_energy/rapl, for energy.",
     Scope::kSentToNodes},
    {"AcctGatherInfinibandType", "AcctGatherInterconnectType", "", set<&S::networkGatherer, networkPlugin>,
     "acct_gather_infiniband/ofed, for InfiniBand traffic.", Scope::kSentToNodes},
    {"AcctGatherFilesystemType", "", "", set<&S::filesystemGatherer, filesystemPlugin>,
     "acct_gather_filesystem/lustre, for Lustre traffic.", Scope::kSentToNodes},
    {"JobAcctGatherFrequency", "", "task=30,energy=0,network=0,filesystem=0", set<&S::intervals, intervals>,
     "Seconds between the samples of each series of a job, profiled or not. With 0, only its start and end count.",
     Scope::kSentToNodes},
    {"AcctGatherNodeFreq", "", "0", set<&S::nodeInterval, parseCount>,
     "Seconds between the samples of a node's own power, for scontrol show node. It paces nothing of a job.",
     Scope::kSentToNodes},
    {"AcctGatherProfileType", "", "", set<&S::profileWriter, profilePlugin>, "acct_gather_profile/hdf5, for --profile.",
     Scope::kSentToNodes},
    {"ProfileHDF5Dir", "", "", set<&S::profileFolder, path>, "The shared folder for the users' folders of profiles.",
     Scope::kSentToNodes},
    {"ProfileHDF5Default", "", "none", set<&S::profiledSeries, parseSeries>, "The --profile of a job that names none.",
     Scope::kSentToNodes},
    {"JobCompType", "", "", set<&S::completionWriter, completionPlugin>,
     "jobcomp/jsonl, for a line of JSON as each job ends."},
    {"JobCompLoc", "", "", set<&S::completionLocation, text>,
     "Its file. By default jobs.jsonl, beside the controller's log."},
    {"PluginDir", "", "", set<&S::pluginFolder, path>,
     "A folder of the site's plugins, which come before Berth's. The controller reads it too.", Scope::kNodeOnly},
    {"CounterRoot", "", "/", set<&S::counterRoot, path>,
     "Where the gatherers of node-wide counters find sys and proc. %n is the node's name.", Scope::kNodeOnly},
    {"SpoolDir", "SlurmdSpoolDir", "/var/spool/berth", set<&S::spoolFolder, path>,
     "The folder of the host's credential and of running jobs' scripts, on a local disk.", Scope::kNodeOnly},
    {"AllowSystemUsers", "", "NO", set<&S::allowsSystemUsers, parseYesNo>,
     "Whether root and the other users below FirstUserId may run jobs.", Scope::kNodeOnly},
    {"FirstUserId", "", "1000", set<&S::firstUserId, parsePositive>, "The lowest uid of a person.", Scope::kNodeOnly},
    {"CgroupRoot", "", "", set<&S::cgroupRoot, path>,
     "A cgroup v2 folder in which to make the jobs' cgroups. By default that of berth-jobs.service.", Scope::kNodeOnly},
    {"GpuDevices", "", "/dev/nvidia[0-9]*", set<&S::gpuDevices, path>, "A shell pattern for the GPUs' device files.",
     Scope::kNodeOnly},
    {"vnode_per_numa_node", "VnodePerNumaNode", "NO", set<&S::isPerNuma, parseYesNo>,
     "Whether each NUMA node of the host, or of the machine that it serves, is a vnode.", Scope::kNodeOnly},
    {"AlpsClient", "alps_client", "", set<&S::alpsClient, path>,
     "A Cray's apbasil. The host is then no node, and serves the machine's compute nodes.", Scope::kNodeOnly},
    {"InventoryType", "", "inventory/alps", set<&S::inventoryPlugin, inventoryPlugin>,
     "The plugin that is given AlpsClient; without that, hwloc describes the host. With none, there are no vnodes.",
     Scope::kNodeOnly},
    {"InventoryInterval", "", "120", set<&S::inventoryInterval, parsePositive>, "Seconds between its inventories.",
     Scope::kNodeOnly},
});

using N = NodeConfig;
constexpr auto kNodeOptions = std::to_array<Option<N>>({
    {"CPUs", "Procs", "0", setHardware<&Hardware::cpus, parseCount>,
     "Hardware threads for jobs. 0 is the product of the next three, or else what the agent finds."},
    {"Sockets", "", "0", setHardware<&Hardware::sockets, parseCount>, "Sockets."},
    {"CoresPerSocket", "", "0", setHardware<&Hardware::coresPerSocket, parseCount>, "Cores in each."},
    {"ThreadsPerCore", "", "0", setHardware<&Hardware::threadsPerCore, parseCount>, "Threads in each."},
    {"NUMANodes", "", "0", setHardware<&Hardware::numaNodes, parseCount>, "NUMA nodes, of equal size."},
    {"RealMemory", "", "0", setHardware<&Hardware::memory, parseMemory>, "Memory for jobs. 0 is what the agent finds."},
    {"Gres", "", "", setHardware<&Hardware::gres, parseGres>,
     "Generic resources, as in gpu:a100:4,fpga:1. Unless it names gpu, the GPUs that the agent finds are added."},
    {"Features", "Feature", "", set<&N::features, words>, "Names for --constraint."},
    {"Weight", "", "1", set<&N::weight, parseCount>, "Lighter nodes are used first."},
    {"MaxLoad", "", "0", set<&N::maxLoad, parseDecimal>, "The load average above which it is busy, and starts no job."},
    {"IdealLoad", "", "0", set<&N::idealLoad, parseDecimal>, "The load at which it opens again. 0 is MaxLoad."},
    {"MinFreeMemory", "", "0", set<&N::minFreeMemory, parseMemory>, "The available memory below which it is busy."},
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
    {"AllowAccounts", "", "ALL", set<&P::allowedAccounts, wordsOrAll>, "The accounts that its jobs may have."},
    {"AllowQos", "", "ALL", set<&P::allowedQos, wordsOrAll>, "The QOS that they may have."},
    {"PriorityJobFactor", "", "0", set<&P::priority, parseNice>, "A term of its jobs' priority."},
    {"PriorityTier", "", "1", set<&P::tier, parseCount>, "Jobs of a higher tier go first, whatever their priority."},
    {"PreemptMode", "", "", set<&P::preemptMode, parsePreemptMode>,
     "What a job of a higher tier may do to its jobs: CANCEL, REQUEUE or SUSPEND. With OFF, not even a QOS may."},
    {"GraceTime", "", "0", set<&P::graceTime, seconds>, "Seconds for which a job runs on, before CANCEL or REQUEUE."},
});

using L = LicenseConfig;
constexpr auto kLicenseOptions = std::to_array<Option<L>>({
    {"Count", "", "", set<&L::count, parsePositive>, "The units in this instance."},
    {"Nodes", "", "ALL", set<&L::nodes, text>,
     "The hosts that it serves. A host is in one instance of a name at most."},
});

template <typename Target>
std::string describe(std::string_view heading, Scope scope = Scope::kController) {
  std::string table = fmt::format("\n## {}\n\n| Key | Default | Meaning |\n|---|---|---|\n", heading);
  for (const Option<Target>& option : optionsOf<Target>()) {
    if (option.scope == scope) {
      table += fmt::format("| {}{}{} | {} | {} |\n", option.name, option.aliases.empty() ? "" : ", ", option.aliases,
                           option.fallback.empty() ? "" : fmt::format("`{}`", option.fallback), option.help);
    }
  }
  return table;
}

}  // namespace

template <>
std::span<const Option<Settings>> optionsOf() {
  return kSettings;
}

template <>
std::span<const Option<NodeConfig>> optionsOf() {
  return kNodeOptions;
}

template <>
std::span<const Option<PartitionConfig>> optionsOf() {
  return kPartitionOptions;
}

template <>
std::span<const Option<LicenseConfig>> optionsOf() {
  return kLicenseOptions;
}

Words policyNames() { return {"fairshare", "easy", "sjbf", "responsive"}; }

Written defaultsOfPolicy(const std::string& policy) {
  const std::map<std::string, Written> defaults = {
      {"fairshare", {}},
      {"easy", {{"FSWeight", "0"}}},
      {"sjbf", {{"FSWeight", "0"}, {"BackfillPolicy", "SHORTEST"}}},
      {"responsive",
       {{"ResponseWeight", "10000000"}, {"OverdueAfter", "2-0"}, {"QueueTimeWeight", "0.01"}, {"FSWeight", "0"}}}};
  return defaults.at(policy);
}

std::string describeOptions() {
  return describe<S>("The controller's settings") + describe<S>("The scheduler's settings", kPolicy) +
         describe<S>("Settings that the controller sends to nodes", Scope::kSentToNodes) +
         describe<S>("Settings that a node takes from its own file only", Scope::kNodeOnly) +
         describe<N>("NodeName lines") + describe<P>("PartitionName lines") + describe<L>("LicenseName lines") +
         describe<ReservationDraft>("ReservationName lines, and scontrol's reservations") +
         describe<Party>("UserName, GroupName, AccountName and QOSName lines, and sacctmgr", Scope::kAnyParty) +
         describe<Party>("The same, for users, groups and accounts", Scope::kNotQos) +
         describe<Party>("The same, for users", Scope::kUsers) + describe<Party>("The same, for QOS", Scope::kQos);
}

}  // namespace berth
