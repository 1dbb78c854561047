#pragma once

#include <functional>
#include <queue>

#include "daemons/controller/core/core.hpp"

namespace berth::simulator {

// The controller's core, with agents that only keep time. They obey at once, and nothing fails.
class Rig {
 public:
  struct Hooks {
    // An attempt has started. Returns how long it needs, which the core never learns.
    std::function<Seconds(const Job&)> onStart;
    // Its nodes are about to report that it is over.
    std::function<void(const Job&)> onEnd;
    // After each round of the core, where the daemon would commit.
    std::function<void()> onRound;
  };

  // Nodes have the hardware that the configuration gives them.
  Rig(Config config, Records& records, Time start, Hooks hooks);

  [[nodiscard]] controller::Cluster& cluster() const { return *cluster_; }
  [[nodiscard]] Time now() const { return cluster_->now.wall; }
  // kNever if nothing more will happen.
  [[nodiscard]] Time nextEvent() const;

  // Delivers the reports that are due by then. It is no later than nextEvent().
  void advance(Time time);
  Reply call(const Caller& caller, const Call::Body& body);
  // Until the core has no more to do.
  void settle();
  // One round of that. Returns whether another is needed.
  bool round();
  // As after a crash.
  void restart(Config config);

 private:
  struct Running {
    Time end = 0;  // kNever while it is suspended
    Seconds left = 0;
    Holding::Cause cause = Holding::Cause::kScriptEnded;
  };

  void connect();
  void obey(const Order& order);
  void setEnd(JobId id, Running& running, Time end);
  void dropOutdated();
  void deliver();

  Records& records_;
  Hooks hooks_;
  std::unique_ptr<controller::Cluster> cluster_;
  std::unordered_map<JobId, Running> running_;
  // The first is one that still holds.
  std::priority_queue<std::pair<Time, JobId>, std::vector<std::pair<Time, JobId>>, std::greater<>> ends_;
};

}  // namespace berth::simulator
