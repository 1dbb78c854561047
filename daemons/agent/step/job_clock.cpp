#include "daemons/agent/step/job_clock.hpp"

#include <algorithm>

namespace berth::step {

void JobClock::start(const Warning& warning) {
  lead_ = warning.signal != 0 ? std::optional(warning.lead) : std::nullopt;
  isRunning_ = true;
  started_ = loop::now();
  setAlarms();
}

void JobClock::stop() {
  isRunning_ = false;
  setAlarms();
}

void JobClock::pause() {
  pausedAt_ = pausedAt_.value_or(loop::now());
  setAlarms();
}

void JobClock::resume() {
  pausedFor_ += ageOfPause();
  pausedAt_.reset();
  setAlarms();
}

void JobClock::setLimit(Seconds limit) {
  limit_ = limit;
  setAlarms();
}

void JobClock::setAlarms() {
  limitAlarm_.cancel();
  warningAlarm_.cancel();
  if (isRunning_ && limit_ != kUnlimited && !pausedAt_) {
    const double left = static_cast<double>(limit_) + pausedFor_ - age();
    limitAlarm_.set(left);
    // Not before the job has had a moment to set its handler.
    if (lead_) {
      warningAlarm_.set(std::max(left - static_cast<double>(*lead_), std::min(1.0, left / 2)));
    }
  }
}

}  // namespace berth::step
