#pragma once

#include "common/process.hpp"
#include "daemons/model/job.hpp"

namespace berth {

// An agent marks the processes of an attempt with it.
constexpr const char* kAttemptVariable = "BERTH_ATTEMPT";

// What every node of a job has to know about the others.
struct Allocation {
  std::string cluster;
  std::string partition;
  std::string nodeList;
  uint64_t nodes = 0;
  uint64_t tasks = 0;
  std::string cpusPerNode;
  std::string tasksPerNode;
  std::string hostList;  // with one for each node, if any is a part of a host
  BERTH_FIELDS(cluster, partition, nodeList, nodes, tasks, cpusPerNode, tasksPerNode, hostList)

  static Allocation of(const Job& job, const std::string& cluster);
};

// Sets the SLURM_ variables that describe a job, and takes out those that another job left.
void describeJob(Environment& environment, const Job& job, const Allocation& allocation);

// The same for the variables of PBS or LSF. Returns the content of the file of hosts that they name.
std::string describeInDialect(Environment& environment, const Job& job, const Allocation& allocation,
                              const std::string& hostFile);
// As in 12.berth, 12[].berth and 12[3].berth
std::string pbsIdOf(const Job& job, std::string_view cluster);

std::string packEnvironment(const Environment& environment);
Environment unpackEnvironment(std::string_view packed);

// What the % marks in a file name stand for.
struct NamePlace {
  const Job& job;
  std::string_view node;
  std::optional<uint32_t> step;  // none for the script
  uint64_t nodeIndex = 0;
  uint64_t task = 0;
};

// The absolute path.
std::string expandFileName(std::string_view pattern, const NamePlace& place, const fs::path& workFolder);
bool differsByTaskOrNode(std::string_view pattern);

// A batch job's standard input, output and error.
std::array<std::string, 3> scriptFiles(const Job& job, const Details& details, std::string_view node);

}  // namespace berth
