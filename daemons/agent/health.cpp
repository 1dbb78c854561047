#include "daemons/agent/health.hpp"

#include <csignal>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/host/trusted_program.hpp"
#include "daemons/model/wait_status.hpp"

namespace berth::agent {
namespace {

constexpr double kHealthTimeLimit = 60;

}  // namespace

std::string vetPrograms(Settings& settings, const Settings& local, const fs::path& configFile) {
  std::string problem;
  for (const auto member : {&Settings::prolog, &Settings::epilog, &Settings::healthProgram}) {
    std::string& program = settings.*member;
    try {
      requireTrusted(program, local.*member, configFile);
    } catch (const Error& error) {
      problem = error.what();
      program.clear();
    }
  }
  return problem;
}

void HealthCheck::setUp(const Settings& settings, const std::string& node) {
  command_ = {{settings.healthProgram}, "/"};
  command_.environment["SLURMD_NODENAME"] = node;
  interval_ = static_cast<double>(settings.healthInterval);
  if (running_ == 0 || !timer_.isSet()) {  // one that is overdue may never end
    start();
  }
}

// The same timer ends a run that takes too long.
void HealthCheck::start() {
  if (running_ != 0) {
    ::kill(-running_, SIGKILL);
    onResult_(fmt::format("the health program ran for over {} s", kHealthTimeLimit));
    return;
  }
  if (command_.arguments[0].empty()) {
    timer_.cancel();
    onResult_("");
    return;
  }
  try {
    output_ = File::inMemory();
    running_ = Process(command_, {nullptr, &output_, &output_}).release();
    timer_.set(kHealthTimeLimit);
  } catch (const Error& error) {
    timer_.set(interval_);
    onResult_(error.what());
  }
}

void HealthCheck::onExit(pid_t child, int status) {
  if (child != running_) {
    return;
  }
  running_ = 0;
  const bool wasInTime = timer_.isSet();
  timer_.set(interval_);
  const Words lines = split(capturedText(output_), '\n');
  if (wasInTime) {
    onResult_(status == 0
                  ? ""
                  : "health check: " + printable(lines.empty() ? describeStatus(status) : lines.back().substr(0, 200)));
  }
}

}  // namespace berth::agent
