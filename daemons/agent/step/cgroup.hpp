#pragma once

#include "common/file.hpp"
#include "daemons/model/config.hpp"

namespace berth::step {

// The cgroup v2 folder for the jobs' own, with the controllers that it has turned on. Empty if there is none.
std::string prepareCgroupRoot(const std::string& configured, bool mayUseDelegated);

// Moves this process out of the agent's systemd unit, if the root is that of the jobs' unit.
void settleKeeper(const std::string& root);

// Kills what is in it first. Does nothing if there is no root.
void removeCgroup(const std::string& root, const std::string& name);

// One attempt's cgroup. It applies those limits for which it has a controller.
class Cgroup {
 public:
  Cgroup(const std::string& root, const std::string& name, const std::vector<uint32_t>& cpus, Megabytes memory,
         Megabytes swap);
  Cgroup(const Cgroup&) = delete;
  Cgroup& operator=(const Cgroup&) = delete;
  ~Cgroup();

  // Needs root.
  void denyDevices(const Words& files) const;

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  [[nodiscard]] bool limitsMemory() const { return limitsMemory_; }
  [[nodiscard]] bool hasRunOutOfMemory() const;
  // User and system time, in microseconds.
  [[nodiscard]] std::pair<uint64_t, uint64_t> cpuTimes() const;
  void killAll() const;

 private:
  explicit Cgroup(fs::path folder);

  fs::path folder_;
  bool limitsMemory_ = false;
};

}  // namespace berth::step
