#pragma once

#include "daemons/controller/rollout/campaign.hpp"

namespace berth::controller {

// Patches the running cluster, and has hosts that were away catch up. Like the core, it does no I/O.
class Rollouts {
 public:
  struct Setup {
    std::string self;
    std::function<void(const std::string& daemon, const Downward&)> send;
    std::function<Words()> enrolledHosts;
    std::string settingsRemark;  // if a patch's settings would not reach the controller
  };

  Rollouts(Cluster& cluster, Setup setup);

  void onBuild(const std::string& name, const Build& build);
  void onLost(const std::string& name);
  // Returns false for a call that is not about rollouts. Throws to refuse.
  bool onCall(ClientId client, const Caller& caller, const Call::Body& call);

  // Before each settle().
  void tend();
  // When tend() is next needed, if nothing else happens.
  [[nodiscard]] double secondsToWait() const;

 private:
  Campaign* find(const std::string& key);
  Campaign* findActive(const std::string& key);
  void begin(const Caller& caller, const BeginRollout& call);
  bool joinOrClear(const Caller& caller, const Rollout& wanted);
  void onPatcher(ClientId client, const Patching& report);
  void catchUp(const std::string& name);
  void retryResumed();
  RolloutView describe(const DescribeRollout& call);
  std::string activityOf(const std::string& name);

  Setup setup_;
  Fleet fleet_;
  std::map<std::string, Campaign> campaigns_;
  bool isStirred_ = true;
  double nextTick_ = 0;
  double lastAsked_ = 0;
};

}  // namespace berth::controller
