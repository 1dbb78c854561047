#include "daemons/simulator/replay.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/status_line.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/simulator/no_records.hpp"
#include "daemons/simulator/rig.hpp"

namespace berth::simulator {
namespace {

constexpr double kShortestRun = 10;
// With nothing running and nothing more to submit, a job that has not started after so long never will.
constexpr Time kPatience = Time{400} * 86400;

class Replay {
 public:
  Replay(const Trace& trace, Config config)
      : trace_(trace),
        result_{.skipped = trace.skipped},
        rig_(std::move(config), records_, trace.start,
             {.onStart = [this](const Job& job) { return ++running_, jobs_.at(job.id)->run; },
              .onEnd = [this](const Job& job) { onEnd(job); }}) {}

  Result run() {
    Activity activity("Replaying jobs", trace_.jobs.size());
    Time lastChange = 0;
    for (auto next = trace_.jobs.begin(); next != trace_.jobs.end() || !jobs_.empty();) {
      const Time submission = next == trace_.jobs.end() ? kNever : trace_.start + next->submitted;
      const Time time = std::max(std::min(submission, rig_.nextEvent()), rig_.now());
      lastChange = running_ > 0 || submission != kNever ? time : lastChange;
      if (time == kNever || time > lastChange + kPatience) {
        result_.skipped["it could never start"] = jobs_.size();
        break;
      }
      rig_.advance(time);
      for (; next != trace_.jobs.end() && trace_.start + next->submitted == time; ++next) {
        submit(*next);
        activity.advance();
      }
      rig_.settle();
    }
    summarize();
    return std::move(result_);
  }

 private:
  void submit(const TraceJob& job) {
    const controller::Cluster& cluster = rig_.cluster();
    const std::string group = fmt::format("group{}", job.group);
    const std::string queue = fmt::format("queue{}", job.queue);
    const Caller caller{{static_cast<uint32_t>((job.user % INT32_MAX) + 1000),
                         static_cast<uint32_t>((job.group % INT32_MAX) + 1000), fmt::format("user{}", job.user), group},
                        {group}};
    const bool hasAccount = !cluster.scheduler->party(PartyKind::kUser, caller.user.name).accounts.empty();
    const Reply reply = rig_.call(
        caller, Submit{.request = {.partitions = cluster.findPartition(queue) != nullptr ? queue : "",
                                   .account = hasAccount ? "" : group,
                                   .shape = {.tasks = job.cpus},
                                   .isBatch = true,
                                   .qos = cluster.scheduler->parties().has(PartyKind::kQos, queue) ? queue : ""},
                       .timeLimit = job.limit});
    if (const auto* submitted = std::get_if<Submitted>(&reply)) {
      jobs_[submitted->job] = &job;
    } else {
      const std::string& message = std::get<Refusal>(reply).message;
      ++result_.skipped["it was refused: " + message.substr(0, message.find(':'))];
    }
  }

  void onEnd(const Job& job) {
    --running_;
    result_.preemptions += job.run->preemption ? 1 : 0;
    if (job.run->willRequeue) {
      return;
    }
    const TraceJob& traced = *jobs_.extract(job.id).mapped();
    if (job.state == JobState::kPreempted) {
      ++result_.skipped["it was cancelled by a preemption"];
      return;
    }
    lastEnd_ = rig_.now();
    result_.outcomes.push_back(
        {traced.submitted, static_cast<Seconds>(lastEnd_ - job.submitted) - traced.run, traced.run, traced.cpus});
  }

  void summarize() {
    const std::vector<Replayed>& outcomes = result_.outcomes;
    if (outcomes.empty()) {
      std::string reasons;
      for (const auto& [reason, count] : result_.skipped) {
        reasons += fmt::format("\n{:9} because {}", count, reason);
      }
      throw Error("no job of the trace could run. These were left out:{}", reasons);
    }
    double work = 0;
    for (const Replayed& outcome : outcomes) {
      result_.meanWait += static_cast<double>(outcome.wait) / static_cast<double>(outcomes.size());
      result_.meanSlowdown += outcome.boundedSlowdown() / static_cast<double>(outcomes.size());
      result_.maxWait = std::max(result_.maxWait, outcome.wait);
      work += static_cast<double>(outcome.run * outcome.cpus);
    }
    double cpus = 0;
    for (const controller::Node& node : rig_.cluster().nodes) {
      cpus += static_cast<double>(node.hardware.cpus);
    }
    const Time first = trace_.start + std::ranges::min(outcomes, {}, &Replayed::submitted).submitted;
    result_.utilization = work / cpus / static_cast<double>(lastEnd_ - first);
  }

  const Trace& trace_;
  Result result_;
  std::unordered_map<JobId, const TraceJob*> jobs_;  // until they have ended
  size_t running_ = 0;
  Time lastEnd_ = 0;
  NoRecords records_;
  Rig rig_;
};

}  // namespace

double Replayed::boundedSlowdown() const {
  return std::max(1.0, static_cast<double>(wait + run) / std::max(static_cast<double>(run), kShortestRun));
}

std::string nodesOf(const Trace& trace) {
  uint64_t cpus = trace.cpus > 0 ? trace.cpus : trace.nodes;
  cpus = std::min(cpus > 0 ? cpus : std::ranges::max(trace.jobs, {}, &TraceJob::cpus).cpus, kCountLimit);
  const uint64_t nodes = trace.nodes > 0 && trace.nodes <= kHostLimit && cpus % trace.nodes == 0 ? trace.nodes : 1;
  return fmt::format("NodeName=node[1-{}] CPUs={}", nodes, cpus / nodes);
}

Result replay(const Trace& trace, Config config) {
  // Unless the configuration says who may have which QOS, the trace does.
  Words all;
  bool hasLists = false;
  for (const auto& [key, written] : config.parties.entries()) {
    hasLists = hasLists || written.contains("QOS");
    if (key.first == PartyKind::kQos) {
      all.push_back("QOS+=" + key.second);
    }
  }
  config.parties.set({PartyKind::kUser, std::string(kDefaultParty), hasLists ? Words() : all});
  return Replay(trace, std::move(config)).run();
}

}  // namespace berth::simulator
