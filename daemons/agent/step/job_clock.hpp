#pragma once

#include <optional>

#include "daemons/model/job.hpp"
#include "daemons/wire/event_loop.hpp"

namespace berth::step {

// Counts an attempt's time against its limit, and stands still while it is paused. It calls back only between start()
// and stop(), and warns once at most.
class JobClock {
 public:
  JobClock(Seconds limit, loop::Action onWarning, loop::Action onLimit)
      : limit_(limit),
        warningAlarm_([this, onWarning = std::move(onWarning)] {
          lead_.reset();
          onWarning();
        }),
        limitAlarm_(std::move(onLimit)) {}

  void start(const Warning& warning);
  void stop();
  void pause();
  void resume();
  void setLimit(Seconds limit);

  // With the pauses. Until the start, it counts from when this was made.
  [[nodiscard]] double age() const { return loop::now() - started_; }
  [[nodiscard]] bool isPaused() const { return pausedAt_.has_value(); }
  // Zero unless it is paused.
  [[nodiscard]] double ageOfPause() const { return pausedAt_ ? loop::now() - *pausedAt_ : 0; }

 private:
  void setAlarms();

  Seconds limit_;
  std::optional<Seconds> lead_;  // of a warning that is still to come
  bool isRunning_ = false;
  double started_ = loop::now();
  std::optional<double> pausedAt_;
  double pausedFor_ = 0;  // in the pauses that are over
  loop::Timer warningAlarm_;
  loop::Timer limitAlarm_;
};

}  // namespace berth::step
