#pragma once

#include <map>

#include "daemons/model/node.hpp"

// berth.conf. config_options.cpp says what each member means.
namespace berth {

using Words = std::vector<std::string>;

struct Settings {
  std::string clusterName;
  std::string controllerHost;
  std::string controllerAddress;
  uint64_t controllerPort = 0;
  std::string stateFolder;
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

  Seconds killWait = 0;
  Seconds unkillableTimeout = 0;
  std::string prolog;
  std::string epilog;
  Seconds prologTimeout = 0;
  std::string healthProgram;
  Seconds healthInterval = 0;
  std::string propagatedLimits;
  std::string withheldLimits;
  bool bindsCpus = false;

  std::string spoolFolder;
  bool allowsSystemUsers = false;
  uint64_t firstUserId = 0;
  std::string cgroupRoot;
  std::string gpuDevices;

  // By each option's main name, with the defaults.
  std::map<std::string, std::string> written;
};

struct NodeConfig {
  std::string name;
  Hardware hardware;  // zero where the agent's finding counts
  Words features;
  uint64_t weight = 0;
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
  BERTH_FIELDS(name, nodes, isDefault, state, maxTime, defaultTime, minNodes, maxNodes, defaultMemoryPerCpu,
               defaultMemoryPerNode, maxMemoryPerNode, allowedGroups)

  [[nodiscard]] bool takesJobs() const { return state == PartitionState::kUp || state == PartitionState::kDown; }
  [[nodiscard]] bool startsJobs() const { return state == PartitionState::kUp || state == PartitionState::kDrain; }
};

struct Config {
  Settings settings;
  std::vector<NodeConfig> nodes;  // in natural order
  std::vector<PartitionConfig> partitions;

  // An Include line's file comes from `read`. A mistake is thrown with its file and line.
  static Config parse(std::string_view text, const std::string& origin,
                      std::string (*read)(const std::string&) = nullptr);
};

// What an agent gets from the controller, and what it makes of that and its own file.
Words settingsForNodes(const Settings& settings);
Settings settingsOnNode(const Words& sent, Settings local);

// The reference, in Markdown.
std::string describeOptions();

// The numbers of the limits in a list such as CORE,NOFILE, or ALL or NONE.
IndexSet parseLimitNames(std::string_view text);
// As in 60001-63000. Empty for any.
IndexSet parsePortRange(std::string_view text);

}  // namespace berth
