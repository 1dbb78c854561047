#pragma once

#include "daemons/agent/step/metering/exit.hpp"
#include "daemons/agent/step/metering/gatherer_link.hpp"
#include "daemons/agent/step/metering/step_meter.hpp"
#include "daemons/agent/step/sandbox.hpp"

namespace berth::step {

// Measures one attempt on this node. Exact totals come from the kernel as its processes end, so a short job needs no
// sample. Samples add what only they can show: processes together, the course over time, and the node's counters.
class JobMeter {
 public:
  struct Handlers {
    // This process's children that are the script's.
    std::function<std::vector<pid_t>()> scriptProcesses;
    // A child that is not the job's has been started.
    std::function<void(pid_t)> onBystander;
  };

  // Before the job's first process. The references outlive it.
  JobMeter(const KeeperSetup& setup, const Launch& launch, const Sandbox& sandbox, Handlers handlers);

  // Before its processes start.
  StepMeter& beginStep(const LaunchStep& step);
  StepMeter& beginScript();
  // With the end of the process that ran its tasks.
  StepUse endStep(uint32_t id, const Exit& exit, int status);
  // For the script's own process, and each orphan.
  void onExit(const Exit& exit, int status);

  // Meanwhile the job has no part of the energy.
  void pause(bool isPaused);

  std::vector<StepUse> measure();
  // Once no process is left. Fills in the holding's `script` and `rest`.
  void finish(Holding& holding);
  // Returns false, and never calls back, if no profile is being written.
  bool awaitProfile(loop::Action onDone);
  // Empty if all is written.
  [[nodiscard]] std::string profileProblem() const;

 private:
  ProfileFeed* feedFor(const Sampling& sampling);
  void sample(StepMeter& step, SeriesSet due, SeriesSet paced);
  Gathered read(StepMeter& step, SeriesSet due, SeriesSet paced);
  Gathered ask(Gather request);
  void divideEnergy(uint64_t energy);
  StepUse close(uint32_t id, const Gathered& last);
  [[nodiscard]] Gathered readNode(bool isLast = false);

  const KeeperSetup& setup_;
  const Launch& launch_;
  const Sandbox& sandbox_;
  Handlers handlers_;
  Sampling sampling_;
  GathererLink gatherer_;
  std::unique_ptr<ProfileFeed> feed_;
  std::string profileProblem_;
  bool isProfileDone_ = false;
  std::map<uint32_t, StepMeter> steps_;

  File tenancy_;
  bool isPaused_ = false;
  NodeTally node_;
  uint64_t energy_ = 0;
  uint64_t residentNow_ = 0;  // of all steps, as each was last sampled
  uint64_t peakMemory_ = 0;
  Consumption ofSteps_;  // that have ended
  Consumption rest_;
  loop::Timer attending_{[this] { ask({.series = setup_.metering.series & kNodeSeries}); }};
};

}  // namespace berth::step
