#pragma once

#include <csignal>

#include "daemons/host/daemon.hpp"
#include "daemons/wire/event_loop.hpp"

namespace berth {

// How a daemon is told to stop.
class StopSignals {
 public:
  StopSignals(const DaemonOptions& options, const loop::Action& stop)
      : isPrivate_(options.isPrivate),
        term_(SIGTERM, [this, stop] { signal_ = SIGTERM, stop(); }),
        interrupt_(SIGINT, [this, stop] { signal_ = SIGINT, stop(); }),
        orphaned_(kParentDied, [this, stop] { signal_ = kParentDied, stop(); }) {}

  [[nodiscard]] bool hasCome() const { return signal_ != 0; }
  [[nodiscard]] bool hasParentDied() const { return isPrivate_ && signal_ == kParentDied; }
  // `berth up` starts a daemon again unless it exits with 0, which is for `scontrol shutdown`.
  [[nodiscard]] int exitStatus() const { return isPrivate_ && signal_ != 0 ? 128 + signal_ : 0; }

 private:
  bool isPrivate_;
  int signal_ = 0;
  loop::OnSignal term_;
  loop::OnSignal interrupt_;
  loop::OnSignal orphaned_;
};

}  // namespace berth
