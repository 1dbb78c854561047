#pragma once

#include <map>

#include "daemons/agent/step/keeper_record.hpp"
#include "daemons/agent/step/sandbox.hpp"
#include "daemons/wire/event_loop.hpp"

namespace berth::step {

struct KeeperFiles {
  File record;
  std::pair<File, File> complaints = makePipe(OwnEnd::kReading);  // from a script that could not start
};

// One attempt on this node, from its prolog to its epilog. All of this process's descendants are the attempt's.
class KeptJob {
 public:
  using Report = std::function<void(const Holding&)>;

  KeptJob(KeeperSetup setup, Launch launch, const KeeperFiles& files, Report report);

  void obey(const Order::Body& order);
  void onChild(pid_t child, int status);
  // The host is shutting down.
  void abandon();

  [[nodiscard]] const Holding& holding() const { return holding_; }

 private:
  // Stopping gives the processes time to go. Killing does not.
  enum class Stage : uint8_t { kProlog, kRunning, kStopping, kKilling, kEpilog, kTidying, kOver };
  using Cause = Holding::Cause;

  void begin();
  void run();
  void startStep(const LaunchStep& step);
  void pause(bool isPaused);
  void keepStopped();
  void giveNotice();
  void setAlarms();
  void checkMemory();
  void checkForKernelKill();
  void signal(const Signal& order) const;
  void onScriptExit(int status);
  void onHookExit(int status);

  void decide(Cause cause, const std::string& problem = "");
  void stop(std::string_view why, bool isAtOnce = false);
  void enter(Stage stage);
  void sweep();
  void onDeadline();

  KeeperSetup setup_;
  Launch launch_;
  const KeeperFiles& files_;
  Report report_;
  Holding holding_;
  Stage stage_ = Stage::kProlog;
  double stageBegan_ = 0;
  std::unique_ptr<Sandbox> sandbox_;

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

  double started_ = loop::now();
  bool isToPause_ = false;
  std::optional<double> pausedAt_;
  double pausedFor_ = 0;
  Seconds timeLimit_;
  Warning warning_;
  loop::Timer limitAlarm_;
  loop::Timer warningAlarm_;
  loop::Timer sampling_{[this] { checkMemory(); }};
  loop::Timer deadline_{[this] { onDeadline(); }};  // of the stage
  loop::Timer stopping_{[this] { keepStopped(); }};
  loop::Timer sweeping_{[this] { sweep(); }};
};

}  // namespace berth::step
