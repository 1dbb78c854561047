#include "daemons/agent/step/metering/job_meter.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include "common/error.hpp"
#include "daemons/host/occupancy.hpp"
#include "daemons/host/process_tree.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::step {
namespace {

constexpr size_t kMostRereads = 16;

}  // namespace

JobMeter::JobMeter(const KeeperSetup& setup, const Launch& launch, const Sandbox& sandbox, Handlers handlers)
    : setup_(setup),
      launch_(launch),
      sandbox_(sandbox),
      handlers_(std::move(handlers)),
      sampling_(launch.job.details.open().sampling.over(setup.metering.defaults)),
      gatherer_(setup.metering.gathererSocket) {
  if ((setup.metering.series & kNodeSeries) != 0) {
    tenancy_ = File(fs::path(setup.metering.gathererSocket).replace_filename(kTenancyFile), O_RDONLY | O_CREAT, 0600);
    occupy(tenancy_.descriptor(), static_cast<uid_t>(launch.job.id));
  }
  std::ignore = readNode();
}

Gathered JobMeter::ask(Gather request) {
  if (request.series == 0) {
    return {};
  }
  request.attempt = launch_.job.attempt();
  request.cpus = isPaused_ ? 0 : std::max<uint64_t>(launch_.share.resources.cpus.size(), 1);
  Gathered answer = gatherer_.ask(request);
  node_.note(answer);
  if (has(answer.series, Series::kEnergy) && answer.jobEnergy > energy_) {
    divideEnergy(answer.jobEnergy - std::exchange(energy_, answer.jobEnergy));
  }
  if ((request.series & kNodeSeries) != 0) {
    request.isLast ? attending_.cancel() : attending_.set(Gather::kLongestPause);
  }
  return answer;
}

// A sample in between can fail at no loss, but not one at the start or the end of something.
Gathered JobMeter::readNode(bool isLast) {
  Gathered answer = ask({.series = setup_.metering.series & kNodeSeries, .isLast = isLast});
  rest_.gap = rest_.gap.empty() ? answer.problem : rest_.gap;
  return answer;
}

void JobMeter::pause(bool isPaused) {
  isPaused_ = isPaused;
  std::ignore = readNode();
}

// Among the steps by their CPUs. The script has it only while none runs.
void JobMeter::divideEnergy(uint64_t energy) {
  const auto weightOf = [&](const StepMeter& step) {
    return step.id() == kBatchStep && steps_.size() > 1 ? 0 : step.cpus();
  };
  uint64_t weights = 0;
  for (const auto& [id, step] : steps_) {
    weights += weightOf(step);
  }
  for (auto& [id, step] : steps_) {
    const uint64_t part = weights == 0 ? 0 : energy / weights * weightOf(step);
    step.addEnergy(part);
  }
}

ProfileFeed* JobMeter::feedFor(const Sampling& sampling) {
  const Metering& metering = setup_.metering;
  if (sampling.profiled.value_or(0) == 0 || feed_) {
    return feed_.get();
  }
  try {
    if (metering.profilePlugin.empty() || (sampling.profiled.value_or(0) & metering.series) == 0) {
      throw Error("{}",
                  metering.profilePlugin.empty() ? metering.whyNoProfiles : "the node has no gatherer for its series");
    }
    auto [ours, theirs] = socketPair();
    handlers_.onBystander(spawn(
        {.descriptors = {theirs.descriptor(), -1, STDERR_FILENO, -1}, .arguments = {metering.runner, "profile"}}));
    const auto [user, groups] = sandbox_.identity();
    feed_ = std::make_unique<ProfileFeed>(
        std::move(ours), ProfilerSetup{metering.profilePlugin, metering.profileFolder, metering.makesUserFolders, user,
                                       groups, launch_.job.attempt(), launch_.job.submitted, setup_.node});
  } catch (const Error& error) {
    profileProblem_ = error.what();
  }
  return feed_.get();
}

StepMeter& JobMeter::beginStep(const LaunchStep& step) {
  const Gathered first = readNode();
  const Sampling sampling = step.sampling.over(sampling_);
  StepMeter& meter =
      steps_
          .try_emplace(step.id, step, sampling, setup_.metering.series, feedFor(sampling),
                       [this](StepMeter& due, SeriesSet series, SeriesSet paced) { sample(due, series, paced); })
          .first->second;
  meter.note(first, kNodeSeries);
  meter.noteGap(first.problem);
  return meter;
}

StepMeter& JobMeter::beginScript() {
  const Resources& resources = launch_.share.resources;
  return beginStep({.id = kBatchStep, .resources = resources, .tasks = 1, .cpusPerTask = resources.cpus.size()});
}

// What other steps had at their last sample may be long gone, so they are read again before it counts for a new peak.
void JobMeter::sample(StepMeter& step, SeriesSet due, SeriesSet paced) {
  const Gathered answer = read(step, due, paced);
  if (!has(answer.series, Series::kTask)) {
    return;
  }
  const uint64_t inCgroup = answer.cgroup ? answer.cgroup->resident : 0;
  size_t reads = 0;
  for (auto other = steps_.rbegin();
       inCgroup == 0 && residentNow_ > peakMemory_ && other != steps_.rend() && reads < kMostRereads; ++other) {
    if (&other->second != &step && other->second.tasks().residentNow() > 0) {
      read(other->second, only(Series::kTask), 0);
      ++reads;
    }
  }
  peakMemory_ = std::max(peakMemory_, inCgroup > 0 ? inCgroup : residentNow_);
}

Gathered JobMeter::read(StepMeter& step, SeriesSet due, SeriesSet paced) {
  step.readEvents();
  Gather request{.series = due};
  if (has(due, Series::kTask)) {
    const bool isScript = step.id() == kBatchStep;
    request.parent = isScript ? ::getpid() : step.parent();
    request.tasks =
        step.tasks().rootsAmong(isScript ? handlers_.scriptProcesses() : childrenOf(step.parent()), ::getsid);
    request.cgroup = setup_.metering.usesCgroup && sandbox_.cgroup() != nullptr ? sandbox_.cgroup()->folder() : "";
  }
  Gathered answer = ask(std::move(request));
  if (has(due & ~answer.series, Series::kTask)) {
    step.noteGap(answer.problem);
    rest_.add({.gap = answer.problem, .lacksSamples = true});
  }
  residentNow_ -= step.tasks().residentNow();
  step.note(answer, paced);
  residentNow_ += step.tasks().residentNow();
  return answer;
}

std::vector<StepUse> JobMeter::measure() {
  std::vector<StepUse> uses;
  for (auto& [id, step] : steps_) {
    sample(step, setup_.metering.series, 0);
    uses.push_back(step.use());
  }
  return uses;
}

void JobMeter::onExit(const Exit& exit, int status) {
  if (const auto script = steps_.find(kBatchStep); script != steps_.end()) {
    script->second.note({0, exit.process, microsecondsNow(), exit.used, status});
  } else {
    rest_.userTime += exit.used.userTime;
    rest_.systemTime += exit.used.systemTime;
  }
}

StepUse JobMeter::close(uint32_t id, const Gathered& last) {
  const auto entry = steps_.extract(id);
  StepMeter& step = entry.mapped();
  step.readEvents();
  step.note(last, kNodeSeries);
  step.noteGap(last.problem);
  step.finish();
  residentNow_ -= step.tasks().residentNow();
  peakMemory_ = std::max(peakMemory_, step.tasks().unsampledPeak());
  StepUse use = step.use();
  use.status = step.tasks().status().value_or(-1);
  ofSteps_.add(use.used);
  return use;
}

StepUse JobMeter::endStep(uint32_t id, const Exit& exit, int status) {
  const Gathered last = readNode();
  StepUse use = close(id, last);
  if (use.status < 0) {  // some tasks never started, or their parent was killed
    use.status = status != 0 ? status : W_EXITCODE(1, 0);
  }
  // What the tasks' parent and any PMIx server used is the job's, but no task's.
  rest_.userTime += std::max(exit.used.userTime, use.used.userTime) - use.used.userTime;
  rest_.systemTime += std::max(exit.used.systemTime, use.used.systemTime) - use.used.systemTime;
  return use;
}

void JobMeter::finish(Holding& holding) {
  const Gathered last = readNode(true);
  tenancy_ = File();
  while (!steps_.empty()) {
    const StepUse use = close(steps_.begin()->first, last);
    if (use.id == kBatchStep) {
      holding.script = use.used;
    } else {
      holding.endedSteps.push_back({use.id, SIGKILL, use.ranFor, use.used});
    }
  }
  // A process whose parent ignores SIGCHLD is never waited for, and only the cgroup knows of it.
  if (const Cgroup* cgroup = sandbox_.cgroup(); cgroup != nullptr && setup_.metering.usesCgroup) {
    const auto [user, system] = cgroup->cpuTimes();
    const uint64_t known = ofSteps_.cpuTime() + rest_.cpuTime();
    const uint64_t missed = std::max(user + system, known) - known;
    const uint64_t ofUser = std::min(missed, user - std::min(user, ofSteps_.userTime + rest_.userTime));
    rest_.userTime += ofUser;
    rest_.systemTime += missed - ofUser;
  }
  rest_.peakMemory = {peakMemory_, peakMemory_};
  holding.rest = has(setup_.metering.series, Series::kTask) ? rest_ : Consumption{.gap = rest_.gap};
  holding.rest->nodes = node_.figures(energy_);
}

bool JobMeter::awaitProfile(loop::Action onDone) {
  isProfileDone_ = !feed_ || !feed_->isOpen();
  if (!isProfileDone_) {
    feed_->finish([this, onDone = std::move(onDone)] {
      isProfileDone_ = true;
      onDone();
    });
  }
  return !isProfileDone_;
}

std::string JobMeter::profileProblem() const {
  if (!feed_) {
    return profileProblem_.empty() ? "" : "no profile: " + profileProblem_;
  }
  const std::string problem =
      isProfileDone_ || !feed_->problem().empty() ? feed_->problem() : "its writer did not finish in time";
  return problem.empty() ? "" : "the profile is not whole: " + problem;
}

}  // namespace berth::step
