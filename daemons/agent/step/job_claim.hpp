#pragma once

#include "daemons/agent/step/machine_call.hpp"

namespace berth::step {

// A job's hold on its compute nodes. It is bound to the script's session, so the script's process starts first, and
// waits at a gate. Each call's process is the keeper's to reap. If the keeper dies, the next inventory shows the claim.
class JobClaim {
 public:
  // Throws if this host cannot make one.
  JobClaim(const KeeperSetup& setup, const Launch& launch);

  [[nodiscard]] int gate() const { return gate_.first.descriptor(); }

  pid_t make(pid_t session);
  // Once that has ended. Throws if it has failed.
  void onMade(int status);
  void openGate();

  // Zero if there is nothing to release.
  pid_t release();
  // Cuts the present call short.
  void abort() const { call_->kill(); }

 private:
  pid_t start(const char* role);

  MachineTask task_;
  std::pair<File, File> gate_ = File::pipe("the script's gate");
  std::unique_ptr<MachineCall> call_;
};

}  // namespace berth::step
