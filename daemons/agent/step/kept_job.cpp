#include "daemons/agent/step/kept_job.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/error.hpp"
#include "daemons/agent/step/memory_watch.hpp"
#include "daemons/agent/step/node_environment.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/model/wait_status.hpp"
#include "daemons/wire/frames.hpp"
#include "daemons/wire/overloaded.hpp"

namespace berth::step {
namespace {

constexpr double kSweepInterval = 0.05;
constexpr double kTimeToTidy = 0.5;
constexpr double kTimeToRecord = 10;
constexpr double kTimeToTell = 1;  // for the last line of a job that is out of memory

// Often at first, when most jobs take their memory.
double samplingInterval(double age) { return std::clamp(age / 10, 0.1, 2.0); }

std::string_view noticeFor(JobState why) {
  switch (why) {
    case JobState::kTimeout:
      return " DUE TO TIME LIMIT";
    case JobState::kRequeued:
      return " DUE TO JOB REQUEUE";
    case JobState::kNodeFail:
      return " DUE TO NODE FAILURE";
    case JobState::kOutOfMemory:
      return " DUE TO MEMORY LIMIT (Out Of Memory)";
    case JobState::kPreempted:
      return " DUE TO PREEMPTION";
    default:
      return "";
  }
}

}  // namespace

KeptJob::KeptJob(KeeperSetup setup, Launch launch, Belongings& keeper, Report report)
    : setup_(std::move(setup)),
      launch_(std::move(launch)),
      keeper_(keeper),
      report_(std::move(report)),
      holding_{launch_.job.attempt()},
      clock_(launch_.job.request->timeLimit, [this] { giveNotice(); }, [this] { onTimeLimit(); }) {
  begin();
}

void KeptJob::begin() {
  try {
    warning_ = launch_.job.details.open().warning;
    sandbox_ = std::make_unique<Sandbox>(setup_, launch_);
    claim_ = launch_.places.empty() ? nullptr : std::make_unique<JobClaim>(setup_, launch_);
    if (setup_.prolog.empty()) {
      run();
    } else {
      hook_ = startHook(setup_.prolog, "prolog_slurmd", setup_, launch_);
      deadline_.set(static_cast<double>(setup_.prologTimeout));
    }
  } catch (const Error& error) {
    decide(Cause::kLaunchFailed, error.what());
    enter(Stage::kTidying);
  }
}

void KeptJob::run() {
  if (claim_ && !launch_.payload) {
    decide(Cause::kBadJob, "the nodes of a machine take only batch jobs");
    enter(Stage::kKilling);
    return;
  }
  try {
    const auto scriptProcesses = [this] {
      std::vector<pid_t> processes = ownChildren();
      std::erase_if(processes, [&](pid_t child) { return steps_.contains(child); });
      return processes;
    };
    meter_ = std::make_unique<JobMeter>(
        setup_, launch_, *sandbox_,
        JobMeter::Handlers{scriptProcesses, [this](pid_t child) { keeper_.bystanders.insert(child); }});
    if (launch_.payload) {
      StepMeter& meter = meter_->beginScript();
      script_ =
          sandbox_->startScript(*launch_.payload, keeper_.complaints.second.descriptor(), claim_ ? claim_->gate() : -1);
      meter.note({0, script_});
      noteSession(keeper_.record, {script_, static_cast<uint64_t>(loop::now())});
    }
    hook_ = claim_ ? claim_->make(script_) : 0;
  } catch (const Error& error) {
    decide(Cause::kLaunchFailed, error.what());
    enter(Stage::kKilling);
    return;
  }
  launch_.payload.reset();
  if (claim_) {
    stage_ = Stage::kClaiming;
    deadline_.set(static_cast<double>(setup_.prologTimeout));
  } else {
    proceed();
  }
}

void KeptJob::onClaimed(int status) {
  try {
    claim_->onMade(status);
    if (holding_.cause == Cause::kNone) {
      claim_->openGate();
      proceed();
      return;
    }
  } catch (const Error& error) {
    decide(Cause::kLaunchFailed, error.what());
  }
  enter(Stage::kKilling);
}

void KeptJob::proceed() {
  stage_ = Stage::kRunning;
  deadline_.cancel();
  clock_.start(warning_);
  if (launch_.share.resources.memory > 0) {
    sampling_.set(samplingInterval(0));
  }
  pause(isToPause_);
}

void KeptJob::pause(bool isPaused) {
  isToPause_ = isPaused;
  if (stage_ != Stage::kRunning) {
    return;
  }
  if (isPaused && !clock_.isPaused()) {
    clock_.pause();
    keepPaused();
    meter_->pause(true);
  } else if (!isPaused && clock_.isPaused()) {
    clock_.resume();
    meter_->pause(false);
    signal({SIGCONT, Signal::Target::kEverything});
  }
  for (const LaunchStep& step : std::exchange(waitingSteps_, {})) {
    startStep(step);
  }
}

// A process may fork before the signal reaches it, and its user may send it SIGCONT.
void KeptJob::keepPaused() {
  if (stage_ == Stage::kRunning && clock_.isPaused()) {
    signal({SIGSTOP, Signal::Target::kEverything});
    pausing_.set(samplingInterval(clock_.ageOfPause()));
  }
}

// A job that has asked for a warning gets that. Otherwise, as in Slurm, its steps get SIGTERM.
void KeptJob::giveNotice() const {
  if (stage_ == Stage::kRunning) {
    signal({warning_.signal != 0 ? warning_.signal : SIGTERM,
            warning_.isForScript ? Signal::Target::kScript : Signal::Target::kSteps});
  }
}

void KeptJob::onTimeLimit() {
  decide(Cause::kTimeLimit);
  stop(noticeFor(JobState::kTimeout));
}

void KeptJob::startStep(const LaunchStep& step) {
  if (step.id < holding_.stepsSeen) {
    return;
  }
  if (stage_ == Stage::kProlog || (stage_ == Stage::kRunning && clock_.isPaused())) {
    waitingSteps_.push_back(step);
    return;
  }
  holding_.stepsSeen = step.id + 1;
  if (stage_ == Stage::kRunning) {
    StepMeter& meter = meter_->beginStep(step);
    try {
      StepProcess process = sandbox_->startStep(step);
      meter.follow(process.id, std::move(process.briefing), process.briefingSize);
      steps_[process.id] = {step.id, std::move(process.channel)};
      holding_.steps.push_back(step.id);
      return;
    } catch (const Error& error) {
      fmt::print(stderr, "berth-step: cannot start step {}.{}: {}\n", holding_.attempt.job, step.id, error.what());
      holding_.endedSteps.push_back(meter_->endStep(step.id, {}, 0));
    }
  }
  report_(holding_);
}

std::vector<pid_t> KeptJob::ownChildren() const {
  std::vector<pid_t> children = childrenOf(::getpid());
  std::erase_if(children, [&](pid_t child) { return keeper_.bystanders.contains(child); });
  return children;
}

void KeptJob::measure(uint64_t inquiry) {
  Holding answer = holding_;
  answer.measurement = Measurement{inquiry, meter_ ? meter_->measure() : std::vector<StepUse>()};
  report_(answer);
}

void KeptJob::checkMemory() {
  if (const auto overuse = findOveruse(*sandbox_, launch_.share.resources.memory, keeper_.bystanders)) {
    decide(overuse->cause, overuse->problem);
    stop(noticeFor(JobState::kOutOfMemory), true);
  } else {
    sampling_.set(samplingInterval(clock_.age()));
  }
}

// The kernel's kill may end the job, even with status 0, before the next sample is due.
void KeptJob::checkForKernelKill() {
  if (stage_ == Stage::kRunning && sandbox_->cgroup() != nullptr && sandbox_->cgroup()->hasRunOutOfMemory()) {
    checkMemory();
  }
}

// The processes that watch over steps are left alone, so that they can pass on the last output.
void KeptJob::signal(const Signal& order) const {
  using Target = Signal::Target;
  std::vector<pid_t> targets;
  for (const pid_t child : ownChildren()) {
    const auto step = steps_.find(child);
    const bool isStep = step != steps_.end();
    const bool isWhole = order.target == Target::kEverything ||
                         (isStep && (order.target == Target::kSteps ||
                                     (order.target == Target::kOneStep && step->second.id == order.step)));
    if (!isStep && (isWhole || (order.target == Target::kScript && child == script_))) {
      targets.push_back(child);
    }
    if (isWhole) {
      std::ranges::copy(descendantsOf(child), std::back_inserter(targets));
    }
  }
  signalAll(targets, order.number);
}

void KeptJob::obey(const Order::Body& order) {
  std::visit(Overloaded{[&](const Terminate& end) {
                          checkForKernelKill();
                          decide(Cause::kTerminated);
                          if (end.why != JobState::kCompleted && end.why != JobState::kFailed) {
                            stop(noticeFor(end.why));
                          } else if (stage_ == Stage::kRunning) {
                            enter(Stage::kKilling);
                          }
                        },
                        [&](const Signal& wanted) {
                          if (stage_ == Stage::kRunning || stage_ == Stage::kStopping) {
                            signal(wanted);
                          }
                        },
                        [&](const SetTimeLimit& change) { clock_.setLimit(change.limit); },
                        [&](const Pause& change) { pause(change.isPaused); }, [&](const GiveNotice&) { giveNotice(); },
                        [&](const LaunchStep& step) { startStep(step); },
                        [&](const TakeMeasurement& wanted) { measure(wanted.inquiry); },
                        [&](const ForgetSteps& stored) {
                          std::erase_if(holding_.endedSteps, [&](const StepUse& step) {
                            return std::ranges::binary_search(stored.steps, step.id);
                          });
                        },
                        [](const auto&) {}},
             order);
}

void KeptJob::abandon() {
  decide(Cause::kLost, "its berth-step process was told to stop");
  stop(noticeFor(JobState::kNodeFail));
}

void KeptJob::onChild(pid_t child, int status) {
  checkForKernelKill();
  if (meter_ && child != hook_ && child != messenger_ && !steps_.contains(child)) {
    meter_->onExit(keeper_.exit, status);
  }
  if (child == hook_) {
    hook_ = 0;
    onHookExit(status);
  } else if (child == script_) {
    script_ = 0;
    onScriptExit(status);
  } else if (const auto step = steps_.extract(child)) {
    std::erase(holding_.steps, step.mapped().id);
    if (meter_) {
      holding_.endedSteps.push_back(meter_->endStep(step.mapped().id, keeper_.exit, status));
    }
    if (stage_ == Stage::kRunning && status != 0) {
      killMarked(fmt::format("{}={}", kStepVariable, stepMark(setup_, holding_.attempt, step.mapped().id)));
    }
    if (stage_ == Stage::kRunning) {
      report_(holding_);
    }
  }
  messenger_ = child == messenger_ ? 0 : messenger_;
  sweep();
}

void KeptJob::onScriptExit(int status) {
  std::array<char, 2048> text{};
  const ssize_t size = status == 0 ? 0 : ::read(keeper_.complaints.first.descriptor(), text.data(), text.size());
  holding_.status = size > 0 && WEXITSTATUS(status) == kLaunchFailure ? kLaunchFailure : status;
  decide(size > 0 ? Cause::kBadJob : Cause::kScriptEnded,
         std::string(text.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))));
  if (stage_ == Stage::kRunning) {
    enter(Stage::kKilling);
  }
}

void KeptJob::onHookExit(int status) {
  if (stage_ == Stage::kClaiming || stage_ == Stage::kReleasing) {
    isHookOverdue_ = false;
    holding_.hasReleasedClaim = stage_ == Stage::kReleasing && status == 0;
    stage_ == Stage::kClaiming ? onClaimed(status) : enter(setup_.epilog.empty() ? Stage::kTidying : Stage::kEpilog);
    return;
  }
  const bool isProlog = stage_ == Stage::kProlog;
  if (status != 0) {
    holding_.nodeFault = fmt::format("{} error: {}, for job {}", isProlog ? "Prolog" : "Epilog",
                                     std::exchange(isHookOverdue_, false) ? "it took too long" : describeStatus(status),
                                     holding_.attempt.job);
    decide(Cause::kLaunchFailed, holding_.nodeFault);
  }
  if (isProlog && holding_.cause == Cause::kNone) {
    run();
  } else {
    enter(isProlog ? Stage::kKilling : Stage::kTidying);
  }
}

// The first cause counts.
void KeptJob::decide(Cause cause, const std::string& problem) {
  if (holding_.cause == Cause::kNone) {
    holding_.cause = cause;
    holding_.problem = problem;
    holding_.ranFor = static_cast<Seconds>(clock_.age());
    if (stage_ == Stage::kClaiming && hook_ != 0) {
      claim_->abort();
    }
  }
}

void KeptJob::stop(std::string_view why, bool isAtOnce) {
  if (stage_ != Stage::kRunning) {
    return;
  }
  report_(holding_);
  const auto notice = [&](const std::string& subject) {
    return fmt::format("berth-step: error: *** {} ON {} CANCELLED AT {}{} ***", subject, setup_.node,
                       formatTime(currentTime()), why);
  };
  for (const auto& [process, step] : steps_) {
    const std::string frame =
        framed(encode(StreamMessage(Notice{notice(fmt::format("STEP {}.{}", holding_.attempt.job, step.id))})));
    ::send(step.channel.descriptor(), frame.data(), frame.size(), MSG_NOSIGNAL);
  }
  signal({isAtOnce ? SIGKILL : SIGTERM, Signal::Target::kEverything});
  signal({SIGCONT, Signal::Target::kEverything});
  try {
    messenger_ = script_ != 0 ? sandbox_->tellScript(notice(fmt::format("JOB {}", holding_.attempt.job))) : 0;
  } catch (const Error& error) {
    fmt::print(stderr, "berth-step: {}\n", error.what());
  }
  stage_ = Stage::kStopping;
  clock_.stop();
  sampling_.cancel();
  deadline_.set(isAtOnce ? kTimeToTell : std::max(static_cast<double>(setup_.killWait), 0.1));
  sweep();
}

void KeptJob::enter(Stage stage) {
  stage_ = stage;
  stageBegan_ = loop::now();
  clock_.stop();
  sampling_.cancel();
  sweeping_.cancel();
  deadline_.set(static_cast<double>(stage == Stage::kEpilog ? setup_.prologTimeout : setup_.unkillableTimeout));
  if (stage == Stage::kRecording) {
    deadline_.set(kTimeToRecord);
    if (meter_) {
      meter_->finish(holding_);
    }
    if (!meter_ || !meter_->awaitProfile([this] { finishRecording(); })) {
      finishRecording();
    }
  } else if (stage == Stage::kReleasing) {
    releaseClaim();
  } else if (stage == Stage::kEpilog) {
    try {
      report_(holding_);
      hook_ = startHook(setup_.epilog, "epilog_slurmd", setup_, launch_);
    } catch (const Error& error) {
      holding_.nodeFault = fmt::format("Epilog error: {}", error.what());
      enter(Stage::kTidying);
    }
  } else if (stage == Stage::kOver) {
    deadline_.cancel();
    if (meter_) {  // a process could not be killed
      meter_->finish(holding_);
      meter_.reset();
    }
    sandbox_.reset();
    noteSession(keeper_.record, {});  // its number may go to a stranger
    holding_.phase = Holding::Phase::kOver;
    report_(holding_);
  } else {
    sweep();
  }
}

// The epilog comes after it, and so can merge the profile.
void KeptJob::finishRecording() {
  if (const std::unique_ptr<JobMeter> meter = std::move(meter_); meter && !meter->profileProblem().empty()) {
    holding_.rest->gap += (holding_.rest->gap.empty() ? "" : "; ") + meter->profileProblem();
  }
  const Stage last = setup_.epilog.empty() ? Stage::kOver : Stage::kEpilog;
  enter(claim_ ? Stage::kReleasing : last);
}

// If this fails, the agent finds the claim in the machine's inventory.
void KeptJob::releaseClaim() {
  try {
    hook_ = claim_->release();
  } catch (const Error& error) {
    fmt::print(stderr, "berth-step: {}\n", error.what());
  }
  if (hook_ == 0) {
    onHookExit(1);
  }
}

void KeptJob::sweep() {
  if (stage_ == Stage::kStopping && script_ == 0) {
    // What the script left behind goes with it. Steps have their time.
    if (steps_.empty() && messenger_ == 0) {
      enter(Stage::kKilling);
    } else {
      killChildren([&](pid_t child) {
        return steps_.contains(child) || child == messenger_ || keeper_.bystanders.contains(child);
      });
    }
  } else if (stage_ == Stage::kKilling || stage_ == Stage::kTidying) {
    if (keeper_.bystanders.empty() ? !hasChildren() : ownChildren().empty()) {
      enter(stage_ == Stage::kKilling ? Stage::kRecording : Stage::kOver);
      return;
    }
    // A step ends by itself once its channel is closed, and has a moment to tidy up.
    const bool sparesSteps = !steps_.empty() && loop::now() < stageBegan_ + kTimeToTidy;
    for (auto& [process, step] : steps_) {
      step.channel = File();
    }
    if (!sparesSteps && sandbox_ && sandbox_->cgroup() != nullptr) {
      sandbox_->cgroup()->killAll();
    }
    killChildren(
        [&](pid_t child) { return (sparesSteps && steps_.contains(child)) || keeper_.bystanders.contains(child); });
    sweeping_.set(kSweepInterval);
  }
}

void KeptJob::onDeadline() {
  if (stage_ == Stage::kStopping) {
    enter(Stage::kKilling);
  } else if (stage_ == Stage::kRecording) {
    signalAll({keeper_.bystanders.begin(), keeper_.bystanders.end()}, SIGKILL);
    finishRecording();
  } else if (hook_ != 0 && !std::exchange(isHookOverdue_, true)) {
    ::kill(-hook_, SIGKILL);
    deadline_.set(static_cast<double>(setup_.unkillableTimeout));
  } else {
    holding_.nodeFault = fmt::format("Kill task failed: a process of job {} outlived SIGKILL", holding_.attempt.job);
    decide(Cause::kLaunchFailed, holding_.nodeFault);
    hook_ = 0;
    enter(Stage::kOver);
  }
}

}  // namespace berth::step
