#pragma once

#include <functional>
#include "daemons/model/node.hpp"
#include "daemons/model/reservation.hpp"
#include "daemons/model/sampling.hpp"

// berth.conf. config_options.cpp says what each member means.
namespace berth {

enum class BackfillPolicy : uint8_t { kFirstFit, kBestFit, kShortest, kNone };
enum class NodePolicy : uint8_t { kLeastResources, kPack, kSpread };
enum class PreemptType : uint8_t { kAny, kByPartition, kByQos, kNone };
enum class OveruseAction : uint8_t { kCancel, kRequeue };

struct Settings {  // NOLINT(clang-analyzer-optin.performance.Padding): there is one
  std::string clusterName;
  Words controllerHosts;
  std::string controllerAddress;
  uint64_t controllerPort = 0;
  std::string stateFolder;
  std::string databaseUrl;
  uint64_t controllerTimeout = 0;
  std::string metricsAddress;
  uint64_t metricsPort = 0;
  Words admins;
  Words operators;
  uint64_t maxJobCount = 0;
  uint64_t maxArraySize = 0;
  uint64_t firstJobId = 0;
  Seconds minJobAge = 0;
  bool jobRequeue = false;
  Megabytes defaultMemoryPerCpu = 0;
  Megabytes defaultMemoryPerNode = 0;
  Megabytes maxMemoryPerNode = 0;
  Words gresTypes;
  Seconds timeLimitUnit = 0;
  Seconds nodeTimeout = 0;
  bool trustsNodeLines = false;
  std::string mailProgram;
  std::string mpiDefault;
  std::string srunPorts;
  Megabytes logSize = 0;

  std::string policy;
  double basePriority = 0;
  double ageWeight = 0;
  double expansionWeight = 0;
  Seconds expansionFloor = 0;
  double targetWeight = 0;
  int32_t cpuWeight = 0;
  int32_t nodeWeight = 0;
  double partitionWeight = 0;
  double qosWeight = 0;
  double userWeight = 0;
  double groupWeight = 0;
  double accountWeight = 0;
  double jobWeight = 0;
  double responseWeight = 0;
  Seconds overdueAfter = 0;
  double fairShareWeight = 0;
  double userShareWeight = 0;
  double groupShareWeight = 0;
  double accountShareWeight = 0;
  Seconds fairShareInterval = 0;
  uint64_t fairShareDepth = 0;
  double fairShareDecay = 0;
  BackfillPolicy backfill = BackfillPolicy::kFirstFit;
  uint64_t reservationDepth = 0;
  uint64_t backfillDepth = 0;
  NodePolicy nodePolicy = NodePolicy::kLeastResources;
  bool checksLicensesFirst = false;
  bool skipsFullNodes = false;
  std::vector<Gres> licenses;
  bool needsAccounts = false;
  PreemptType preemptType = PreemptType::kAny;
  PreemptMode preemptMode = PreemptMode::kUnset;
  OveruseAction memoryOveruse = OveruseAction::kCancel;
  OveruseAction swapOveruse = OveruseAction::kCancel;

  uint64_t swapPercent = 0;
  Seconds killWait = 0;
  Seconds unkillableTimeout = 0;
  std::string prolog;
  std::string epilog;
  Seconds prologTimeout = 0;
  std::string healthProgram;
  Seconds healthInterval = 0;
  std::string patchCheckProgram;
  std::string propagatedLimits;
  std::string withheldLimits;
  bool bindsCpus = false;

  // Plugins, as in acct_gather_energy/rapl. Each is empty for none.
  std::string taskGatherer;
  std::string energyGatherer;
  std::string networkGatherer;
  std::string filesystemGatherer;
  std::string profileWriter;
  std::string completionWriter;
  std::string completionLocation;
  Sampling intervals;
  Seconds nodeInterval = 0;
  std::string profileFolder;
  SeriesSet profiledSeries = 0;
  std::string pluginFolder;
  std::string counterRoot;

  std::string spoolFolder;
  bool allowsSystemUsers = false;
  uint64_t firstUserId = 0;
  std::string cgroupRoot;
  std::string gpuDevices;
  std::string inventoryPlugin;
  std::string alpsClient;
  Seconds inventoryInterval = 0;
  bool isPerNuma = false;

  // By each option's main name, with the defaults. Anybody may see it, so it has no password.
  Written written;
};

struct NodeConfig {
  std::string name;
  Hardware hardware;  // zero where the agent's finding counts
  Words features;
  uint64_t weight = 0;
  double maxLoad = 0;
  double idealLoad = 0;
  Megabytes minFreeMemory = 0;
  Box<Vnode> vnode;

  [[nodiscard]] bool isInMachine() const { return vnode && !vnode->machine.empty(); }
};

enum class PartitionState : uint8_t { kUp, kDown, kDrain, kInactive };

PartitionState parsePartitionState(std::string_view text);
std::string_view nameOf(PartitionState state);

struct PartitionConfig {
  std::string name;
  std::string nodes;
  bool isDefault = false;
  PartitionState state = PartitionState::kUp;
  Seconds maxTime = kUnlimited;
  Seconds defaultTime = kUnlimited;
  uint64_t minNodes = 0;
  uint64_t maxNodes = 0;
  Megabytes defaultMemoryPerCpu = 0;
  Megabytes defaultMemoryPerNode = 0;
  Megabytes maxMemoryPerNode = 0;
  Words allowedGroups;
  Words allowedAccounts;
  Words allowedQos;
  uint64_t tier = 0;
  int32_t priority = 0;
  PreemptMode preemptMode = PreemptMode::kUnset;
  Seconds graceTime = 0;
  bool hasAllNodes = false;  // and so those that come later
  std::string machine;       // whose vnodes it has
  BERTH_FIELDS(name, nodes, isDefault, state, maxTime, defaultTime, minNodes, maxNodes, defaultMemoryPerCpu,
               defaultMemoryPerNode, maxMemoryPerNode, allowedGroups, allowedAccounts, allowedQos, tier, priority,
               preemptMode, graceTime, hasAllNodes, machine)

  [[nodiscard]] bool takesJobs() const { return state == PartitionState::kUp || state == PartitionState::kDown; }
  [[nodiscard]] bool startsJobs() const { return state == PartitionState::kUp || state == PartitionState::kDrain; }
};

// One instance of a shared resource.
struct LicenseConfig {
  std::string name;
  uint64_t count = 0;
  std::string nodes;  // empty for all
  BERTH_FIELDS(name, count, nodes)
};

// One of a configuration's files.
struct Source {
  std::string path;
  std::string text;
  BERTH_FIELDS(path, text)

  bool operator==(const Source&) const = default;
};

struct Config {
  using Reader = std::function<std::string(const std::string& path)>;

  Settings settings;
  std::vector<NodeConfig> nodes;  // in natural order
  std::vector<PartitionConfig> partitions;
  std::vector<LicenseConfig> licenses;
  std::vector<Reservation> reservations;
  Parties parties;
  Words skippedKeys;
  std::vector<Source> sources;     // the main one first
  std::vector<NodeConfig> logins;  // the hosts that a controller has found to serve a machine, in place of being nodes

  // An Include line's file comes from `read`. A mistake is thrown with its file and line. A setting that is not known
  // is skipped if it is `retired`.
  static Config parse(std::string_view text, const std::string& origin, const Reader& read = nullptr,
                      const Words& retired = {});

  [[nodiscard]] const NodeConfig* findNode(std::string_view name) const;
  // The nodes that now stand for a name, which may be that of a host that is split, or of a part of one that is not.
  [[nodiscard]] std::vector<size_t> nodesFor(const std::string& name) const;
  // For a vnode of a machine, all of its compute node. For any other node, itself.
  [[nodiscard]] std::vector<size_t> partsBeside(size_t index) const;
  [[nodiscard]] std::string listOf(std::vector<size_t> indexes) const;
};

// The Key=Value words of a line that has no comment.
std::vector<std::pair<std::string, std::string>> splitPairs(std::string_view line);
std::string withoutComment(std::string_view line);

// What an agent gets from the controller, and what it makes of that and its own file.
Words settingsForNodes(const Settings& settings);
Settings settingsOnNode(const Words& sent, Settings local);

// Throws unless it is fit for a node, a partition or a reservation.
void requirePlainName(const std::string& name);

// The reference, in Markdown.
std::string describeOptions();

// The numbers of the limits in a list such as CORE,NOFILE, or ALL or NONE.
IndexSet parseLimitNames(std::string_view text);
uint64_t parsePort(std::string_view value);
// As in 60001-63000. Empty for any.
IndexSet parsePortRange(std::string_view text);

}  // namespace berth
