#include "daemons/agent/step/node_environment.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "common/file.hpp"
#include "common/text.hpp"

namespace berth::step {

std::string commaList(const std::vector<uint32_t>& numbers) {
  Words words(numbers.size());
  std::ranges::transform(numbers, words.begin(), [](uint32_t number) { return std::to_string(number); });
  return join(words, ",");
}

std::string attemptName(const std::string& node, const Attempt& attempt) {
  return fmt::format("job{}.{}-{}", attempt.job, attempt.restarts, node);
}

std::string attemptMark(const KeeperSetup& setup, const Attempt& attempt) {
  return setup.scriptFolder + "/" + attemptName(setup.node, attempt);
}

void removeScript(const std::string& script) {
  ::unlink(script.c_str());
  ::unlink(hostFileOf(script).c_str());
}

std::string sharedMemoryStem(const std::string& mark) {
  return fmt::format("/dev/shm/berth-pmix-{:x}-", std::hash<std::string>()(mark));
}

// Not removeTree, whose changes of mode a user could turn against root.
void removeSharedMemory(const std::string& mark) {
  const fs::path stem = sharedMemoryStem(mark);
  std::error_code ignored;
  for (fs::directory_iterator entry(stem.parent_path(), ignored); entry != std::default_sentinel;
       entry.increment(ignored)) {
    if (entry->path().native().starts_with(stem.native())) {
      fs::remove_all(entry->path(), ignored);
    }
  }
}

std::string stepMark(const KeeperSetup& setup, const Attempt& attempt, uint32_t step) {
  return fmt::format("{}/{}", attemptMark(setup, attempt), step);
}

std::vector<uint32_t> systemCpus(const KeeperSetup& setup, const IndexSet& cpus) {
  std::vector<uint32_t> numbers = setup.cpus.empty() ? setup.cpus : cpus.list();
  for (uint32_t& number : numbers) {
    number = setup.cpus[number % setup.cpus.size()];
  }
  return numbers;
}

void inherit(ChildPlan& plan, const Context& context, const KeeperSetup& setup, const Launch& launch) {
  plan.umask = context.umask;
  plan.learnsOwnId = true;
  std::ranges::copy_if(context.limits, std::back_inserter(plan.limits), [&](const Limit& limit) {
    return context.namesLimits || setup.propagatedLimits.contains(limit.resource);
  });
  Environment& environment = plan.environment = unpackEnvironment(context.environment);
  if (const std::optional<Account> account =
          context.needsBasics ? findAccount(launch.job.request->user.uid) : std::nullopt) {
    environment.insert(
        {{"HOME", account->home}, {"SHELL", account->shell}, {"USER", account->name}, {"LOGNAME", account->name}});
  }
  if (context.needsBasics) {
    environment.emplace("PATH", variable(userEnvironment(), "PATH"));
  }
  describeJob(environment, launch.job, launch.allocation);
  environment.emplace("TMPDIR", "/tmp");
  environment["SLURMD_NODENAME"] = setup.node;
  environment["SLURM_CPUS_ON_NODE"] = std::to_string(launch.share.resources.cpus.size());
  environment["BERTH_SOCKET"] = setup.socket;
  environment[kAttemptVariable] = attemptMark(setup, launch.job.attempt());
  environment.erase(kStepVariable);
  if (!launch.places.empty()) {
    environment.erase("BASIL_RESERVATION_ID");
    environment.erase("BATCH_PARTITION_ID");
  }
  if (const IndexSet gpus = launch.share.resources.gpus(); !gpus.empty()) {
    environment["SLURM_JOB_GPUS"] = commaList(gpus.list());
  }
}

// Unset, the variable would mean all of them.
void showGpus(Environment& environment, const std::vector<uint32_t>& gpus, const KeeperSetup& setup) {
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"}) {
    if (gpus.empty() && setup.gpuDevices.empty()) {
      environment.erase(name);
    } else {
      environment[name] = commaList(gpus);
    }
  }
  if (!gpus.empty()) {
    environment["SLURM_GPUS_ON_NODE"] = std::to_string(gpus.size());
  }
}

}  // namespace berth::step
