#include "daemons/model/job_environment.hpp"

#include <algorithm>
#include <array>

#include "daemons/model/host_list.hpp"

namespace berth {
namespace {

// All that a job or a step sets, by prefix. srun reads many of them as options.
constexpr auto kOwnPrefixes = std::to_array<std::string_view>(
    {"SLURM_ARRAY_", "SLURM_CPUS_",         "SLURM_DISTRIBUTION", "SLURM_GPUS",      "SLURM_GTIDS",
     "SLURM_JOB",    "SLURM_LAUNCH_NODE",   "SLURM_LOCALID",      "SLURM_MEM_PER_",  "SLURM_NNODES",
     "SLURM_NODE",   "SLURM_NPROCS",        "SLURM_NTASKS",       "SLURM_OPEN_MODE", "SLURM_OVERCOMMIT",
     "SLURM_PROCID", "SLURM_RESTART_COUNT", "SLURM_SRUN_",        "SLURM_STEP",      "SLURM_TASK"});

void describeShape(Environment& environment, const Shape& shape, const Allocation& allocation) {
  const auto setIfGiven = [&](const char* name, uint64_t value) {
    if (value > 0) {
      environment[name] = std::to_string(value);
    }
  };
  for (const char* name : {"SLURM_NTASKS", "SLURM_NPROCS"}) {
    setIfGiven(name, shape.tasks + shape.tasksPerNode > 0 ? allocation.tasks : 0);
  }
  const uint64_t ranks = std::max<uint64_t>(shape.ranksPerTask, 1);
  setIfGiven("SLURM_NTASKS_PER_NODE", shape.tasksPerNode * ranks);
  setIfGiven("SLURM_NTASKS_PER_SOCKET", shape.tasksPerSocket);
  setIfGiven("SLURM_CPUS_PER_TASK", shape.cpusPerTask / ranks);
  setIfGiven("SLURM_CPUS_PER_GPU", shape.cpusPerGpu);
  setIfGiven("SLURM_MEM_PER_NODE", shape.memoryPerNode.value_or(0));
  setIfGiven("SLURM_MEM_PER_CPU", shape.memoryPerCpu);
  setIfGiven("SLURM_MEM_PER_GPU", shape.memoryPerGpu);
  setIfGiven("SLURM_GPUS", shape.gpus);
  setIfGiven("SLURM_GPUS_PER_TASK", shape.gpusPerTask);
  setIfGiven("SLURM_OVERCOMMIT", shape.overcommits ? 1 : 0);
}

}  // namespace

Allocation Allocation::of(const Job& job, const std::string& cluster) {
  const Shape& shape = job.request->shape;
  Allocation allocation{cluster, job.run->partition, nodeListOf(job.run->shares), job.run->shares.size()};
  std::vector<uint64_t> cpus;
  std::vector<uint64_t> tasks;
  const uint64_t ranks = std::clamp<uint64_t>(shape.ranksPerTask, 1, std::max<uint64_t>(shape.cpusPerTask, 1));
  for (const Share& share : job.run->shares) {
    cpus.push_back(share.resources.cpus.size());
    // mpirun starts this many, so where the job left it open it is what fits.
    tasks.push_back(shape.tasks + shape.tasksPerNode > 0 || shape.usesWholeCores
                        ? share.tasks * ranks
                        : cpus.back() / std::max<uint64_t>(shape.cpusPerTask, 1));
    allocation.tasks += share.tasks * ranks;
  }
  allocation.cpusPerNode = compressCounts(cpus);
  allocation.tasksPerNode = compressCounts(tasks);
  return allocation;
}

void describeJob(Environment& environment, const Job& job, const Allocation& allocation) {
  std::erase_if(environment, [](const auto& entry) {
    return entry.first.starts_with("SLURM_") &&
           std::ranges::any_of(kOwnPrefixes, [&](std::string_view prefix) { return entry.first.starts_with(prefix); });
  });
  const Request& request = *job.request;
  const Details details = job.details.open();
  environment["SLURM_CLUSTER_NAME"] = allocation.cluster;
  environment["SLURM_JOB_ID"] = environment["SLURM_JOBID"] = std::to_string(job.id);
  environment["SLURM_JOB_NAME"] = job.name;
  environment["SLURM_JOB_PARTITION"] = allocation.partition;
  environment["SLURM_JOB_NODELIST"] = environment["SLURM_NODELIST"] = allocation.nodeList;
  environment["SLURM_JOB_NUM_NODES"] = environment["SLURM_NNODES"] = std::to_string(allocation.nodes);
  environment["SLURM_JOB_CPUS_PER_NODE"] = allocation.cpusPerNode;
  environment["SLURM_TASKS_PER_NODE"] = allocation.tasksPerNode;
  environment["SLURM_JOB_USER"] = request.user.name;
  environment["SLURM_JOB_UID"] = std::to_string(request.user.uid);
  environment["SLURM_JOB_GID"] = std::to_string(request.user.gid);
  environment["SLURM_SUBMIT_DIR"] = details.submitFolder.empty() ? details.workFolder : details.submitFolder;
  environment["SLURM_SUBMIT_HOST"] = details.submitHost;
  describeShape(environment, request.shape, allocation);
  if (!request.account.empty()) {
    environment["SLURM_JOB_ACCOUNT"] = request.account;
  }
  environment["SLURM_JOB_QOS"] = request.qosName();
  if (!request.reservation.empty()) {
    environment["SLURM_JOB_RESERVATION"] = request.reservation;
  }
  if (!request.licenses.empty()) {
    environment["SLURM_JOB_LICENSES"] = formatGres(request.licenses);
  }
  if (details.appends) {
    environment["SLURM_OPEN_MODE"] = "a";
  }
  if (job.restarts > 0) {
    environment["SLURM_RESTART_COUNT"] = std::to_string(job.restarts);
  }
  if (job.array) {
    environment["SLURM_ARRAY_JOB_ID"] = std::to_string(job.array->id);
    environment["SLURM_ARRAY_TASK_ID"] = std::to_string(job.array->lowestTask());
    environment["SLURM_ARRAY_TASK_COUNT"] = std::to_string(job.array->count);
    environment["SLURM_ARRAY_TASK_MIN"] = std::to_string(job.array->first);
    environment["SLURM_ARRAY_TASK_MAX"] = std::to_string(job.array->last);
    environment["SLURM_ARRAY_TASK_STEP"] = std::to_string(job.array->step);
  }
}

std::string packEnvironment(const Environment& environment) {
  std::string packed;
  for (const auto& [name, value] : environment) {
    packed.append(name).append("=").append(value).push_back('\0');
  }
  return packed;
}

Environment unpackEnvironment(std::string_view packed) {
  Environment environment;
  while (!packed.empty()) {
    const std::string_view entry = packed.substr(0, packed.find('\0'));
    if (const size_t equals = entry.find('='); equals != std::string_view::npos) {
      environment.emplace_hint(environment.end(), entry.substr(0, equals), entry.substr(equals + 1));
    }
    packed.remove_prefix(std::min(entry.size() + 1, packed.size()));
  }
  return environment;
}

}  // namespace berth
