#pragma once

#include "daemons/patching/installation.hpp"
#include "daemons/wire/event_loop.hpp"
#include "daemons/wire/rollout_calls.hpp"

namespace berth::patching {

enum class Daemon : uint8_t { kController, kAgent };

// Knows whether a daemon's files or settings have changed since it started, and restarts it in place. So it keeps its
// process id, its user and its sandbox, whatever started it.
class Renewal {
 public:
  // Make it before the daemon reads anything: it waits until the tree is whole, and throws if it stays half patched.
  Renewal(Daemon daemon, const DaemonOptions& options);

  // `stop` ends the event loop, after which isDue(). SIGUSR2 then does what answer(true) does.
  void watch(loop::Action stop);

  // If it `restarts` and is stale, it stops, unless its new program refuses the configuration.
  Build answer(bool restarts);
  // Stops, stale or not. Throws if the program refuses the configuration.
  void insist();

  [[nodiscard]] bool isDue() const { return isDue_; }
  [[noreturn]] void restart(const fs::path& socket) const;

 private:
  Build describe();
  [[nodiscard]] std::vector<Stamp> programStamps() const;
  [[nodiscard]] Words settingsThatMatter(const Patches& patches) const;

  Daemon daemon_;
  const Installation* tree_ = Installation::own();
  Arguments command_;
  std::vector<fs::path> programs_;
  std::vector<Stamp> started_;
  std::optional<Stamp> history_;
  Patches installed_;
  Patches running_;
  bool isDue_ = false;
  loop::Action stop_;
  std::optional<loop::OnSignal> onSignal_;
};

}  // namespace berth::patching
