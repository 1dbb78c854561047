#pragma once

#include <map>
#include <set>

#include "daemons/agent/step/job_claim.hpp"
#include "daemons/agent/step/job_clock.hpp"
#include "daemons/agent/step/keeper_record.hpp"
#include "daemons/agent/step/metering/job_meter.hpp"
#include "daemons/wire/event_loop.hpp"

namespace berth::step {

// What a keeper has from one attempt to the next.
struct Belongings {
  File record;
  std::pair<File, File> complaints = makePipe(OwnEnd::kReading);  // from a script that could not start
  std::set<pid_t> bystanders;  // children that are no part of a job; a profiler on a lost disk may never end
  const Exit& exit = measureExits();
};

// One attempt on this node, from its prolog to its epilog. All of this process's descendants but the bystanders are the
// attempt's.
class KeptJob {
 public:
  using Report = std::function<void(const Holding&)>;

  KeptJob(KeeperSetup setup, Launch launch, Belongings& keeper, Report report);

  void obey(const Order::Body& order);
  void onChild(pid_t child, int status);
  // The host is shutting down.
  void abandon();

  [[nodiscard]] const Holding& holding() const { return holding_; }

 private:
  // Stopping gives the processes time to go. Killing does not. Recording waits for the profile.
  // Only a job on a machine has a claim.
  enum class Stage : uint8_t {
    kProlog,
    kClaiming,
    kRunning,
    kStopping,
    kKilling,
    kRecording,
    kReleasing,
    kEpilog,
    kTidying,
    kOver
  };
  using Cause = Holding::Cause;

  void begin();
  void run();
  void proceed();
  void onClaimed(int status);
  void startStep(const LaunchStep& step);
  void pause(bool isPaused);
  void keepPaused();
  void giveNotice() const;
  void onTimeLimit();
  void checkMemory();
  void checkForKernelKill();
  void signal(const Signal& order) const;
  [[nodiscard]] std::vector<pid_t> ownChildren() const;
  void measure(uint64_t inquiry);
  void onScriptExit(int status);
  void onHookExit(int status);

  void decide(Cause cause, const std::string& problem = "");
  void stop(std::string_view why, bool isAtOnce = false);
  void enter(Stage stage);
  void finishRecording();
  void releaseClaim();
  void sweep();
  void onDeadline();

  KeeperSetup setup_;
  Launch launch_;
  Belongings& keeper_;
  Report report_;
  Holding holding_;
  Stage stage_ = Stage::kProlog;
  double stageBegan_ = 0;
  std::unique_ptr<Sandbox> sandbox_;
  std::unique_ptr<JobMeter> meter_;
  std::unique_ptr<JobClaim> claim_;

  struct RunningStep {
    uint32_t id = 0;
    File channel;
  };

  pid_t hook_ = 0;
  bool isHookOverdue_ = false;
  pid_t script_ = 0;
  pid_t messenger_ = 0;
  std::map<pid_t, RunningStep> steps_;
  std::vector<LaunchStep> waitingSteps_;  // for the prolog, or for a pause to end

  bool isToPause_ = false;
  Warning warning_;
  JobClock clock_;
  loop::Timer sampling_{[this] { checkMemory(); }};
  loop::Timer deadline_{[this] { onDeadline(); }};  // of the stage
  loop::Timer pausing_{[this] { keepPaused(); }};
  loop::Timer sweeping_{[this] { sweep(); }};
};

}  // namespace berth::step
