// The variables of a job that came from qsub or bsub. Those that are known at its submission come with it.
#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/model/job_environment.hpp"

namespace berth {
namespace {

// Each host with its ranks.
using Slots = std::vector<std::pair<std::string, uint64_t>>;

Slots slotsOf(const Allocation& allocation) {
  const Words hosts = expandHosts(allocation.hostList.empty() ? allocation.nodeList : allocation.hostList);
  const std::vector<uint64_t> counts = expandCounts(allocation.tasksPerNode);
  Slots slots;
  for (size_t i = 0; i < std::min(hosts.size(), counts.size()); ++i) {
    (!slots.empty() && slots.back().first == hosts[i] ? slots.back() : slots.emplace_back(hosts[i], 0)).second +=
        counts[i];
  }
  return slots;
}

void describeForPbs(Environment& environment, const Job& job, const Allocation& allocation, const Slots& slots) {
  environment["PBS_ENVIRONMENT"] = "PBS_BATCH";
  environment["PBS_JOBID"] = pbsIdOf(job, allocation.cluster);
  environment["PBS_JOBNAME"] = job.name;
  environment["PBS_QUEUE"] = environment["PBS_O_QUEUE"] = allocation.partition;
  environment["PBS_NODENUM"] = "0";
  environment["PBS_TASKNUM"] = "1";
  environment["PBS_NP"] = std::to_string(allocation.tasks);
  environment["PBS_NUM_NODES"] = std::to_string(slots.size());
  environment["PBS_NUM_PPN"] = std::to_string(slots.at(0).second);
  if (job.array) {
    environment["PBS_ARRAY_ID"] = fmt::format("{}[].{}", job.family(), allocation.cluster);
    environment["PBS_ARRAY_INDEX"] = environment["PBS_ARRAYID"] = std::to_string(job.array->lowestTask());
  }
}

void describeForLsf(Environment& environment, const Job& job, const Allocation& allocation, const Slots& slots) {
  const uint32_t index = job.array ? job.array->lowestTask() : 0;
  environment["LSB_JOBID"] = std::to_string(job.family());
  environment["LSB_JOBINDEX"] = std::to_string(index);
  environment["LSB_JOBNAME"] = job.array ? fmt::format("{}[{}]", job.name, index) : job.name;
  environment["LSB_BATCH_JID"] = job.array ? fmt::format("{}[{}]", job.family(), index) : std::to_string(job.id);
  environment["LSB_QUEUE"] = allocation.partition;
  environment["LSB_DJOB_NUMPROC"] = environment["LSB_MAX_NUM_PROCESSORS"] = std::to_string(allocation.tasks);
  if (job.array) {
    environment["LSB_JOBINDEX_END"] = std::to_string(job.array->last);
    environment["LSB_JOBINDEX_STEP"] = std::to_string(job.array->step);
  }
  Words counted;
  for (const auto& [host, ranks] : slots) {
    counted.push_back(fmt::format("{} {}", host, ranks));
  }
  environment["LSB_MCPU_HOSTS"] = join(counted, " ");
}

}  // namespace

std::string pbsIdOf(const Job& job, std::string_view cluster) {
  const std::string task = job.array && job.array->isOneTask() ? std::to_string(job.array->lowestTask()) : "";
  return fmt::format("{}{}.{}", job.family(), job.array ? "[" + task + "]" : "", cluster);
}

std::string describeInDialect(Environment& environment, const Job& job, const Allocation& allocation,
                              const std::string& hostFile) {
  // The kernel starts no program that has a longer variable.
  constexpr size_t kVariableLimit = 100'000;
  const Slots slots = slotsOf(allocation);
  std::string lines;
  for (const auto& [host, ranks] : slots) {
    for (uint64_t i = 0; i < ranks; ++i) {
      lines += host + "\n";
    }
  }
  if (job.details.open().dialect == Dialect::kPbs) {
    describeForPbs(environment, job, allocation, slots);
    environment["PBS_NODEFILE"] = hostFile;
    return lines;
  }
  describeForLsf(environment, job, allocation, slots);
  environment["LSB_DJOB_HOSTFILE"] = hostFile;
  environment["LSB_HOSTS"] = join(split(lines, '\n'), " ");
  for (const char* name : {"LSB_HOSTS", "LSB_MCPU_HOSTS"}) {
    if (environment[name].size() > kVariableLimit) {
      environment.erase(name);
    }
  }
  return lines;
}

}  // namespace berth
