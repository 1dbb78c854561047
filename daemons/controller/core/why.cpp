#include "daemons/controller/core/why.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/admission.hpp"
#include "daemons/controller/core/listing.hpp"
#include "daemons/controller/core/parties.hpp"
#include "daemons/controller/core/queue.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/model/wait_status.hpp"
#include "daemons/scheduler/bisect.hpp"

namespace berth::controller {
namespace {

constexpr size_t kAlternativeLimit = 20;
// Tries times nodes. More would keep other events waiting.
constexpr uint64_t kWorkLimit = 50'000;

std::string counted(uint64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

// The highest from 1 to `high` that does, or zero.
template <typename Does>
uint64_t highestOrZero(uint64_t high, Does does) {
  return high > 0 && does(1) ? sched::highest(1, high, does) : 0;
}

class Explainer {
 public:
  Explainer(const Cluster& cluster, const Job& job)
      : cluster_(cluster),
        scheduler_(*cluster.scheduler),
        job_(job),
        request_(*job.request),
        update_(fmt::format("scontrol update JobId={}", job.id)) {
    const Shape& shape = request_.shape;
    triesLeft_ = kWorkLimit / (std::min<uint64_t>(shape.taskCount(), cluster.nodes.size()) +
                               expandHosts(shape.requiredNodes + "," + shape.excludedNodes, 2 * kHostLimit).size() + 1);
  }

  [[nodiscard]] Words lines() const {
    const Reason reason = shown(cluster_, job_, {}).reason;
    Words lines = {fmt::format("Job {} is pending ({}).", job_.label(), nameOf(reason))};
    if (job_.reason != Reason::kNone) {
      const auto [cause, remedy] = beforeTheQueue();
      lines.insert(lines.end(),
                   {cause,
                    job_.reason == Reason::kBeginTime
                        ? fmt::format("It should start at {}, if there is room then.", formatTime(job_.begin))
                        : "Until then it has no start time.",
                    remedy});
      return lines;
    }
    const std::optional<sched::Forecast> forecast = scheduler_.forecastOf(job_);
    lines.insert(lines.end(), {cause(reason, forecast), start(forecast, reason)});
    const Words changes = alternatives();
    const char* none = triesLeft_ > 0 ? "No single change to the job would start it now."
                                      : "It is too large to try every change that might start it now.";
    lines.emplace_back(changes.empty() ? none : "Any one of these would start it now:");
    std::ranges::transform(changes, std::back_inserter(lines), [](const std::string& change) { return "  " + change; });
    return lines;
  }

 private:
  [[nodiscard]] std::pair<std::string, std::string> beforeTheQueue() const {
    const std::string release = fmt::format("To let it go: scontrol release {}", job_.id);
    const std::string note = job_.note ? fmt::format(" ({})", *job_.note) : "";
    switch (job_.reason) {
      case Reason::kHeldByUser:
        return {"Its user holds it.", release};
      case Reason::kHeldByAdmin:
        return {"An operator holds it.", fmt::format("An operator can run: scontrol release {}", job_.id)};
      case Reason::kLaunchKeptFailing:
        return {fmt::format("It is held, because it could not be launched{}.", note), release};
      case Reason::kKeptOverusing:
        return {fmt::format("It is held, because it kept running out of memory{}.", note),
                fmt::format("Give it more with `{} MinMemoryNode=SIZE`. {}", update_, release)};
      case Reason::kPartitionRemoved:
        return {fmt::format("Its partition, {}, is no longer in the configuration.", request_.partitions),
                fmt::format("To move it: {} Partition=NAME", update_)};
      case Reason::kDependency:
      case Reason::kDependencyNeverSatisfied:
        return {fmt::format("It depends on other jobs: {}.{}", job_.dependency ? job_.dependency->text() : "",
                            job_.reason == Reason::kDependency ? "" : " That can no longer come true."),
                fmt::format("To go without them: {} Dependency=", update_)};
      case Reason::kBeginTime:
        return {"It has asked not to begin yet.", fmt::format("To let it go: {} StartTime=now", update_)};
      case Reason::kArrayThrottle:
        return {fmt::format("Its array runs only {} at a time.", counted(job_.array->throttle, "task")),
                fmt::format("To lift that: {} ArrayTaskThrottle=0", update_)};
      default:
        return {fmt::format("It cannot run{}.", note), fmt::format("To remove it: scancel {}", job_.id)};
    }
  }

  [[nodiscard]] std::string wants() const {
    const Shape& shape = request_.shape;
    std::string text = counted(shape.cpuCount(), "CPU");
    text += shape.gpuCount() > 0 ? " and " + counted(shape.gpuCount(), "GPU") : "";
    text += shape.fewestNodes() > 1 || shape.isExclusive
                ? " on " + counted(shape.fewestNodes(), shape.isExclusive ? "whole node" : "node")
                : "";
    text += shape.memoryPerNode > 0U ? fmt::format(", with {} on a node", formatMemory(shape.memoryPerNode.value_or(0)))
                                     : "";
    text += shape.memoryPerCpu > 0 ? fmt::format(", with {} for each CPU", formatMemory(shape.memoryPerCpu)) : "";
    return text;
  }

  [[nodiscard]] std::string shortLicenses() const {
    const std::vector<int64_t> free = scheduler_.freeLicenses();
    Words parts;
    for (const Gres& wanted : request_.licenses) {
      int64_t most = 0;
      for (size_t i = 0; i < free.size(); ++i) {
        most = cluster_.config->licenses[i].name == wanted.name ? std::max(most, free[i]) : most;
      }
      parts.push_back(fmt::format("{} of {}, which has {} free", wanted.count, wanted.name, most));
    }
    return fmt::format("It needs licences: {}.", join(parts, "; "));
  }

  [[nodiscard]] std::string reservationsInTheWay() const {
    Words parts;
    for (const std::string& name : scheduler_.reservationsAgainst(job_)) {
      const Window window = cluster_.reservations.at(name).occurrenceAfter(cluster_.now.wall);
      if (name == request_.reservation) {
        return fmt::format("Its reservation, {}, begins at {}.", name, formatTime(window.begin));
      }
      parts.push_back(fmt::format("{}, from {}{}", name, formatTime(window.begin),
                                  window.end == kNever ? " on" : " to " + formatTime(window.end)));
    }
    return fmt::format("{}, it would run on nodes that are reserved: {}.",
                       request_.timeLimit == kUnlimited ? "With no time limit"
                                                        : "Within its limit of " + formatDuration(request_.timeLimit),
                       join(parts, "; "));
  }

  [[nodiscard]] std::string restraint() const {
    const sched::Restraint limit = scheduler_.restraintOn(job_).value_or(sched::Restraint());
    if (limit.measure == kJobs && limit.used >= limit.limit) {
      return fmt::format("{} is {}, and {} running.", limit.name, limit.limit,
                         limit.used == 1 ? "1 job is" : fmt::format("{} jobs are", limit.used));
    }
    return fmt::format(
        "{} is {}, with {} in use, and it needs {}.{}", limit.name, limit.limit, limit.used, limit.needed,
        limit.used + limit.needed <= limit.limit ? " The rest is kept for jobs that are ahead of it." : "");
  }

  [[nodiscard]] std::string whyNotFree() const {
    const auto busy = std::ranges::find_if(cluster_.nodes, [](const Node& node) { return !node.whyBusy().empty(); });
    return busy == cluster_.nodes.end() ? "Other jobs have too much of that."
                                        : fmt::format("Other jobs have it, or the nodes are busy, as {} is: {}.",
                                                      busy->record.name, busy->whyBusy());
  }

  [[nodiscard]] std::string cause(Reason reason, const std::optional<sched::Forecast>& forecast) const {
    switch (reason) {
      case Reason::kPartitionDown:
        return fmt::format("Partition {} is not starting jobs. An operator can set it UP.", request_.partitions);
      case Reason::kNodesUnavailable:
        return fmt::format(
            "It needs {}, and too few of the nodes that could give that are in service; `sinfo -R` says why.", wants());
      case Reason::kPartitionConfig:
        if (std::ranges::any_of(request_.licenses,
                                [&](const Gres& wanted) { return mostOf(cluster_, wanted.name) < wanted.count; })) {
          return fmt::format("It needs the licences {}, and the cluster no longer has so many.",
                             formatGres(request_.licenses));
        }
        return fmt::format("It needs {}, which partition {} can no longer give it.", wants(), request_.partitions);
      case Reason::kReservationDeleted:
        return fmt::format("Its reservation, {}, is over, has been deleted, or no longer lists it.",
                           request_.reservation);
      case Reason::kLicenses:
        return shortLicenses();
      case Reason::kReservation:
      case Reason::kMaintenance:
        return reservationsInTheWay();
      case Reason::kResources:
      case Reason::kPriority:
        break;
      default:
        return restraint();
    }
    if (forecast && forecast->hasPreempted) {
      return "It has preempted other jobs, and waits for them to leave.";
    }
    std::string text = fmt::format("It needs {}. ", wants());
    text += scheduler_.wouldStart(request_, &job_, true) ? "That is free, but it would delay a job that is ahead of it."
                                                         : whyNotFree();
    if (forecast) {
      text += forecast->ahead == 0 ? " It is next in its partition."
                                   : fmt::format(" It is behind {}; sprio shows why.", counted(forecast->ahead, "job"));
    }
    return text;
  }

  [[nodiscard]] std::string start(const std::optional<sched::Forecast>& forecast, Reason reason) const {
    if (!forecast || forecast->start == kNever) {
      return reason == Reason::kPriority && !forecast ? "It is too far down the queue to have a start time yet."
                                                      : "Until that changes it has no start time.";
    }
    if (!forecast->isKnown(cluster_.now.wall)) {
      return "It has no start time, because it waits for jobs that have no time limit or are suspended.";
    }
    return fmt::format(
        "It should start at {}, in {}, on {}. {}", formatTime(forecast->start),
        formatDuration(static_cast<Seconds>(std::max<Time>(forecast->start - cluster_.now.wall, 0))), forecast->nodes,
        forecast->isPromised || forecast->hasPreempted ? "No backfilled job will delay that." : "That is an estimate.");
  }

  // Only what the job's own user could ask for counts.
  template <typename Change>
  [[nodiscard]] bool startsWith(Change change) const {
    Request request = request_;
    change(request);
    const bool mayTry = triesLeft_ > 0;
    triesLeft_ -= mayTry ? 1 : 0;
    if (!mayTry || !scheduler_.wouldStart(request, &job_)) {
      return false;
    }
    try {
      const Caller owner{request.user, {request.user.group}};
      entitle(cluster_, owner, request);
      fitToPartitions(cluster_, owner, request, 0);
    } catch (const Error&) {
      return false;
    }
    return true;
  }

  void offer(Words& changes, const std::string& what, const std::string& setting) const {
    changes.push_back(fmt::format("{}: {} {}", what, update_, setting));
  }

  void offerLess(Words& changes) const {
    const Shape& shape = request_.shape;
    const Seconds unit = cluster_.settings().timeLimitUnit;
    const Seconds limit = request_.timeLimit == kUnlimited ? Seconds{365} * 86400 : request_.timeLimit - 1;
    Seconds longest = unit * highestOrZero(limit / unit, [&](uint64_t units) {
                        return startsWith([&](Request& to) { to.timeLimit = units * unit; });
                      });
    // A gap shrinks while the user reads, so a limit that only just fits now is no advice.
    Request later = request_;
    later.timeLimit = longest + unit / 2;
    if (longest > unit && !scheduler_.wouldStart(later, &job_)) {
      longest -= unit;
    }
    if (longest > 0) {
      offer(changes, fmt::format("a time limit of {} or less", formatDuration(longest)),
            "TimeLimit=" + formatDuration(longest));
    }
    for (const auto& [member, thing, key] : {std::tuple(&Shape::tasks, "task", "NumTasks"),
                                             {&Shape::cpusPerTask, "CPU", "CPUsPerTask"},
                                             {&Shape::minNodes, "node", "NumNodes"}}) {
      const auto starts = [&, member = member](uint64_t count) {
        return startsWith([&](Request& to) {
          to.shape.*member = count;
          to.shape.maxNodes = member == &Shape::minNodes ? count : to.shape.maxNodes;
        });
      };
      if (const uint64_t most = highestOrZero(std::max<uint64_t>(shape.*member, 1) - 1, starts)) {
        offer(changes, counted(most, thing) + (member == &Shape::cpusPerTask ? " for each task" : ""),
              fmt::format("{}={}", key, most));
      }
    }
    const Megabytes asked = std::max({shape.memoryPerCpu, shape.memoryPerNode.value_or(0), Megabytes{1}});
    const bool isPerCpu = shape.memoryPerCpu > 0;
    const auto starts = [&](Megabytes memory) {
      return startsWith(
          [&](Request& to) { isPerCpu ? to.shape.memoryPerCpu = memory : to.shape.memoryPerNode.emplace(memory); });
    };
    if (const Megabytes most = highestOrZero(asked - 1, starts)) {
      offer(changes, fmt::format("{} of memory", formatMemory(most)),
            fmt::format("MinMemory{}={}", isPerCpu ? "CPU" : "Node", most));
    }
  }

  [[nodiscard]] Words alternatives() const {
    Words changes;
    offerLess(changes);
    const auto tryOut = [&](bool applies, const std::string& what, const std::string& setting, auto change) {
      if (applies && changes.size() < kAlternativeLimit && startsWith(change)) {
        offer(changes, what, setting);
      }
    };
    tryOut(!request_.shape.constraint.empty(), "no constraint",
           "Features=", [](Request& to) { to.shape.constraint.clear(); });
    tryOut(!request_.shape.requiredNodes.empty(), "any nodes",
           "ReqNodeList=", [](Request& to) { to.shape.requiredNodes.clear(); });
    tryOut(!request_.licenses.empty(), "no licences", "Licenses=", [](Request& to) { to.licenses.clear(); });
    tryOut(!request_.reservation.empty(), "no reservation",
           "Reservation=", [](Request& to) { to.reservation.clear(); });
    for (const PartitionConfig& partition : cluster_.config->partitions) {
      tryOut(true, "partition " + partition.name, "Partition=" + partition.name,
             [&](Request& to) { to.partitions = partition.name; });
    }
    for (const auto& [name, reservation] : cluster_.reservations) {
      tryOut(true, "reservation " + name, "Reservation=" + name,
             [&, &chosen = name](Request& to) { to.reservation = chosen; });
    }
    const auto& parties = scheduler_.parties().entries();
    for (auto qos = parties.lower_bound({PartyKind::kQos, ""}); qos != parties.end(); ++qos) {
      tryOut(true, "QOS " + qos->first.second, "QOS=" + qos->first.second,
             [&](Request& to) { to.qos = qos->first.second; });
    }
    return changes;
  }

  const Cluster& cluster_;
  const sched::Scheduler& scheduler_;
  const Job& job_;
  const Request& request_;
  std::string update_;
  mutable uint64_t triesLeft_ = 0;
};

std::string stateOf(const Job& job) {
  std::string text = fmt::format("Job {} is not waiting: it is {}", job.label(), nameOf(job.shownState()));
  text += job.run ? fmt::format(", and started at {} on {}.", formatTime(job.run->start), nodeListOf(job.run->shares))
                  : ".";
  if (job.isSuspended() && job.run->awaitsAdmin) {
    return text + fmt::format("\nAn operator has suspended it, and can run: scontrol resume {}", job.id);
  }
  if (job.state == JobState::kRunning && job.run->preemption && (job.isSuspended() || job.run->isEvicted())) {
    text += fmt::format("\nJob {} has preempted it. ", job.run->preemption->by);
    return text + (job.isSuspended() ? "It resumes once its CPUs are free again."
                                     : fmt::format("Its grace ends at {}.", formatTime(job.run->preemption->time)));
  }
  if (job.run && job.ended != 0 && job.run->status != 0 && !job.note) {
    text += fmt::format(" Its end: {}.", describeStatus(job.run->status));
  }
  return text + (job.note ? fmt::format("\nNote: {}.", *job.note) : "");
}

}  // namespace

Done explain(Cluster& cluster, const Explain& call) {
  const std::vector<JobId> ids = select(cluster, call.job);
  const auto pending = std::ranges::find(ids, JobState::kPending, [&](JobId id) { return cluster.jobs.at(id).state; });
  if (pending != ids.end()) {
    return {join(Explainer(cluster, cluster.jobs.at(*pending)).lines(), "\n")};
  }
  const std::optional<Job> job = ids.empty() ? outcomeOf(cluster, call.job) : cluster.jobs.at(ids[0]);
  if (!job) {
    throw Error("Invalid job id specified");
  }
  return {stateOf(*job)};
}

}  // namespace berth::controller
