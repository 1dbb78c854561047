#include "daemons/agent/health.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/host/process_tree.hpp"

namespace berth::agent {
namespace {

constexpr double kHealthTimeLimit = 60;

// In a sticky folder, such as /tmp, others cannot replace what is root's.
void requireRootsAlone(const fs::path& program) {
  std::error_code missing;
  for (const fs::path& whole : {program.lexically_normal(), fs::weakly_canonical(program, missing)}) {
    for (fs::path path = whole; path.has_relative_path(); path = path.parent_path()) {
      struct stat status{};
      if (::lstat(path.c_str(), &status) != 0) {
        throw systemError("run", program.native());
      }
      const bool isSafe = S_ISLNK(status.st_mode) || (S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0);
      if (status.st_uid != 0 || (!isSafe && (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)) {
        throw Error("others than root can change {}", path.native());
      }
    }
  }
}

}  // namespace

std::string vetPrograms(Settings& settings, const Settings& local, const fs::path& configFile) {
  std::string problem;
  for (const auto member : {&Settings::prolog, &Settings::epilog, &Settings::healthProgram}) {
    std::string& program = settings.*member;
    try {
      if (program.empty() || ::geteuid() != 0) {
        continue;
      }
      if (program != local.*member && program != configFile.parent_path() / fs::path(program).filename()) {
        throw Error("name it in the node's {}, or put it in that folder", configFile.native());
      }
      requireRootsAlone(program);
    } catch (const Error& error) {
      problem = fmt::format("{} may not run as root: {}", program, error.what());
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
