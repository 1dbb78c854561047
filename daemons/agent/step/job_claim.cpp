#include "daemons/agent/step/job_claim.hpp"

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::step {

JobClaim::JobClaim(const KeeperSetup& setup, const Launch& launch)
    : task_{setup.machine, launch.protocol, launch.job.attempt(), launch.job.request->user.name, launch.places} {
  if (setup.machine.plugin.empty()) {
    throw Error("this host cannot reach the machine; see its AlpsClient");
  }
}

pid_t JobClaim::start(const char* role) {
  call_ = std::make_unique<MachineCall>(role, task_);
  return call_->process();
}

pid_t JobClaim::make(pid_t session) {
  task_.session = static_cast<uint64_t>(session);
  return start("claim");
}

// It prints the id before it confirms, so one that is not confirmed is released too.
void JobClaim::onMade(int status) {
  if (const std::optional<uint64_t> id = parseNumber(trim(call_->output()))) {
    task_.claims = {*id};
  }
  if (status != 0 || task_.claims.empty()) {
    throw Error("cannot reserve its nodes: {}", call_->problem(status));
  }
}

void JobClaim::openGate() { gate_.second.write(std::to_string(task_.claims.at(0))); }

pid_t JobClaim::release() { return task_.claims.empty() ? 0 : start("release"); }

}  // namespace berth::step
