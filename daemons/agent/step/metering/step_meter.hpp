#pragma once

#include "daemons/agent/step/metering/node_tally.hpp"
#include "daemons/agent/step/metering/profile_feed.hpp"
#include "daemons/agent/step/metering/task_tally.hpp"
#include "daemons/wire/orders.hpp"

namespace berth::step {

// What one step, or the script, has used on this node, and when it is next to be sampled.
class StepMeter {
 public:
  // Asks for a sample of some series, of which those in `paced` are at their interval.
  using OnDue = std::function<void(StepMeter&, SeriesSet due, SeriesSet paced)>;

  // `series` are those that the node has plugins for. There is a feed if any of them is profiled.
  StepMeter(const LaunchStep& step, const Sampling& sampling, SeriesSet series, ProfileFeed* feed, OnDue onDue);

  // From now on its tasks are that process's children, which adds a TaskEvent for each to the file, from that offset.
  void follow(pid_t process, File events, uint64_t offset);
  void readEvents();
  void note(const TaskEvent& event) { tasks_.note(event); }
  void note(const Gathered& answer, SeriesSet paced);
  void noteGap(const std::string& gap) { gap_ = gap_.empty() ? gap : gap_; }
  void addEnergy(uint64_t energy) { energy_ += energy; }
  void finish();

  [[nodiscard]] uint32_t id() const { return id_; }
  [[nodiscard]] uint64_t cpus() const { return cpus_; }
  [[nodiscard]] pid_t parent() const { return parent_; }
  [[nodiscard]] const TaskTally& tasks() const { return tasks_; }
  [[nodiscard]] StepUse use() const;

 private:
  void profile(uint64_t time, ProfileEvent::Body body) const;
  void tick();
  void setTimer();

  uint32_t id_;
  uint64_t cpus_;
  Sampling sampling_;
  SeriesSet series_;
  SeriesSet profiled_;
  ProfileFeed* feed_;
  OnDue onDue_;
  TaskTally tasks_;
  NodeTally node_;
  uint64_t energy_ = 0;
  std::string gap_;

  pid_t parent_ = 0;
  File events_;
  uint64_t eventsRead_ = 0;
  FrameReader eventReader_{1024};

  double start_ = loop::now();
  // In seconds after that.
  std::array<double, kAllSeries.size()> nextPaced_{};
  double nextEarly_ = 0.25;
  loop::Timer timer_{[this] { tick(); }};
};

}  // namespace berth::step
