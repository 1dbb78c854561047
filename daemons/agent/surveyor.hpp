#pragma once

#include "daemons/agent/step/machine_call.hpp"
#include "daemons/wire/event_loop.hpp"

namespace berth::agent {

// Throws if the plugin is missing.
MachineAccess machineAccess(const Settings& local, std::string mark);

// On a login host: takes the machine's inventory at its interval, and releases the claims that jobs have left.
class Surveyor {
 public:
  explicit Surveyor(std::function<void(const Inventory&)> onInventory) : onInventory_(std::move(onInventory)) {}

  // Returns what its keepers need, which is blank if the host is no login host, or cannot be one.
  MachineAccess setUp(const Settings& local, const fs::path& configFile, const std::string& mark);
  // Takes one that begins after now.
  void survey();
  void release(const ReleaseClaims& claims);

  [[nodiscard]] bool isLogin() const { return !client_.empty(); }
  // The last, good or not. Nothing before the first.
  [[nodiscard]] const Box<Inventory>& latest() const { return latest_; }

 private:
  void onExit(pid_t child, int status);
  void finish(Inventory inventory);

  std::function<void(const Inventory&)> onInventory_;
  std::string client_;
  MachineAccess access_;
  std::string problem_;  // with that
  double interval_ = 0;
  Box<Inventory> latest_;
  std::optional<step::MachineCall> surveying_;
  bool isAnotherDue_ = false;
  std::optional<step::MachineCall> releasing_;
  loop::Timer next_{[this] { surveying_ ? surveying_->kill() : survey(); }};
  loop::Timer releaseLimit_{[this] { releasing_->kill(); }};
  loop::OnChild onChild_{[this](pid_t child, int status) { onExit(child, status); }};
};

}  // namespace berth::agent
