#pragma once

#include "common/process.hpp"
#include "daemons/model/config.hpp"
#include "daemons/wire/event_loop.hpp"

namespace berth::agent {

// Takes a prolog, epilog or health program that may not run as root out of the settings, and returns the reason.
std::string vetPrograms(Settings& settings, const Settings& local, const fs::path& configFile);

// Runs the health program at its interval.
class HealthCheck {
 public:
  // The problem is empty if there is none.
  explicit HealthCheck(std::function<void(const std::string& problem)> onResult) : onResult_(std::move(onResult)) {}

  // With no program, the result is at once that all is well.
  void setUp(const Settings& settings, const std::string& node);

 private:
  void start();
  void onExit(pid_t child, int status);

  std::function<void(const std::string&)> onResult_;
  Command command_;
  double interval_ = 0;
  pid_t running_ = 0;
  File output_;
  loop::Timer timer_{[this] { start(); }};
  loop::OnChild onChild_{[this](pid_t child, int status) { onExit(child, status); }};
};

}  // namespace berth::agent
