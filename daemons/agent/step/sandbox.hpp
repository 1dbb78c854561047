#pragma once

#include "daemons/agent/step/cgroup.hpp"
#include "daemons/agent/step/child.hpp"
#include "daemons/wire/streams.hpp"

namespace berth::step {

// The process that runs a step's tasks.
struct StepProcess {
  pid_t id = 0;
  File channel;
  File briefing;
  uint64_t briefingSize = 0;
};

// Who an attempt runs as on this node, what confines it, and how each of its processes is started.
class Sandbox {
 public:
  // Throws if the job may not or cannot run here. Both arguments outlive it.
  Sandbox(const KeeperSetup& setup, const Launch& launch);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  pid_t startScript(const Payload& payload, int complaints, int gate);
  // Adds a line to the script's standard error, as its user.
  [[nodiscard]] pid_t tellScript(const std::string& line) const;
  [[nodiscard]] StepProcess startStep(const LaunchStep& step);

  // The user as this node knows them, with their groups.
  [[nodiscard]] std::pair<User, std::vector<uint32_t>> identity() const;
  [[nodiscard]] Megabytes swap() const {
    return std::min(launch_.share.resources.memory * setup_.swapPercent / 100, kMemoryLimit);
  }
  [[nodiscard]] const Cgroup* cgroup() const { return cgroup_.get(); }

 private:
  void handOver(const fs::path& path, std::string_view content) const;
  [[nodiscard]] std::vector<uint32_t> cudaNumbers(const IndexSet& gpus) const;

  const KeeperSetup& setup_;
  const Launch& launch_;
  ChildPlan base_;
  File occupancy_;
  std::unique_ptr<Cgroup> cgroup_;
  bool confinesGpus_ = false;
  bool hasHadSteps_ = false;
  fs::path script_;
};

// A prolog or an epilog, as the agent's own user.
pid_t startHook(const std::string& program, const char* context, const KeeperSetup& setup, const Launch& launch);

}  // namespace berth::step
