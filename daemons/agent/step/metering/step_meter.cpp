#include "daemons/agent/step/metering/step_meter.hpp"

#include <unistd.h>

#include <cmath>

#include "common/error.hpp"
#include "daemons/agent/step/metering/exit.hpp"

namespace berth::step {

StepMeter::StepMeter(const LaunchStep& step, const Sampling& sampling, SeriesSet series, ProfileFeed* feed, OnDue onDue)
    : id_(step.id),
      cpus_(std::max<uint64_t>(step.resources.cpus.size(), 1)),
      sampling_(sampling),
      series_(series),
      profiled_(feed != nullptr ? sampling.profiled.value_or(0) & series : 0),
      feed_(feed),
      onDue_(std::move(onDue)),
      tasks_(step.tasks, [this](uint64_t time, const TaskSample& sample) {
        if (has(profiled_, Series::kTask)) {
          profile(time, sample);
        }
      }) {
  for (const Series each : kAllSeries) {
    const Seconds interval = has(series, each) ? sampling.intervalOf(each) : 0;
    nextPaced_.at(std::to_underlying(each)) = interval == 0 ? INFINITY : static_cast<double>(interval);
  }
  nextEarly_ = std::isinf(nextPaced_[0]) ? INFINITY : nextEarly_;
  profile(microsecondsNow(), ProfileStart{step.nodeIndex, step.tasks, step.cpusPerTask});
  setTimer();
}

void StepMeter::profile(uint64_t time, ProfileEvent::Body body) const {
  if (profiled_ != 0) {
    feed_->send({id_, time, body});
  }
}

void StepMeter::setTimer() {
  if (const double next = std::min(nextEarly_, std::ranges::min(nextPaced_)); !std::isinf(next)) {
    timer_.set(start_ + next - loop::now());
  }
}

// Until their first interval is over, tasks are also sampled at growing ages, or a short job's processes would never
// be seen together.
void StepMeter::tick() {
  const double age = loop::now() - start_ + 0.01;
  SeriesSet paced = 0;
  for (const Series series : kAllSeries) {
    if (double& next = nextPaced_.at(std::to_underlying(series)); next <= age) {
      const auto interval = static_cast<double>(sampling_.intervalOf(series));
      next = (std::floor(age / interval) + 1) * interval;
      paced |= only(series);
    }
  }
  const bool isEarly = nextEarly_ <= age;
  if (isEarly) {
    nextEarly_ = 1.5 * age < static_cast<double>(sampling_.intervalOf(Series::kTask)) ? 1.5 * age : INFINITY;
  }
  onDue_(*this, paced | (isEarly ? only(Series::kTask) : 0), paced);
  setTimer();
}

void StepMeter::follow(pid_t process, File events, uint64_t offset) {
  parent_ = process;
  events_ = std::move(events);
  eventsRead_ = offset;
}

// The writer runs as the job's user, so the file may hold anything.
void StepMeter::readEvents() {
  std::array<char, 16384> buffer;
  try {
    while (events_.descriptor() >= 0) {
      const std::string_view bytes = events_.readAt(eventsRead_, buffer);
      eventsRead_ += bytes.size();
      eventReader_.add(bytes);
      while (const std::optional<std::string_view> frame = eventReader_.next()) {
        frame->empty() ? throw Error("an event is empty") : tasks_.note(decode<TaskEvent>(*frame));
      }
      if (bytes.size() < buffer.size()) {
        return;
      }
    }
  } catch (const Error&) {
    events_ = File();
    noteGap("its tasks' reports are damaged");
  }
}

void StepMeter::note(const Gathered& answer, SeriesSet paced) {
  const uint64_t time = microsecondsNow();
  if (has(answer.series, Series::kTask)) {
    tasks_.sample(answer.tasks, time, has(paced, Series::kTask));
  }
  node_.note(answer);
  if (const SeriesSet rows = answer.series & paced & profiled_ & kNodeSeries; rows != 0) {
    profile(time, NodeSample{rows, answer.node, node_.isShared()});
  }
}

void StepMeter::finish() {
  const uint64_t time = microsecondsNow();
  timer_.cancel();
  tasks_.finish(time);
  profile(time, ProfileEnd());
}

StepUse StepMeter::use() const {
  StepUse use{id_, 0, static_cast<Seconds>(loop::now() - start_),
              has(series_, Series::kTask) ? tasks_.consumption() : Consumption()};
  use.used.nodes = node_.figures(energy_);
  use.used.gap = gap_;
  return use;
}

}  // namespace berth::step
