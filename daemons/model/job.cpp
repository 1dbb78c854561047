#include "daemons/model/job.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth {
namespace {

using Names = std::pair<std::string_view, std::string_view>;

// Those of JobState, then Slurm's others.
constexpr auto kStates = std::to_array<Names>({{"PENDING", "PD"},
                                               {"RUNNING", "R"},
                                               {"COMPLETING", "CG"},
                                               {"COMPLETED", "CD"},
                                               {"CANCELLED", "CA"},
                                               {"FAILED", "F"},
                                               {"TIMEOUT", "TO"},
                                               {"NODE_FAIL", "NF"},
                                               {"OUT_OF_MEMORY", "OOM"},
                                               {"REQUEUED", "RQ"},
                                               {"SUSPENDED", "S"},
                                               {"PREEMPTED", "PR"},
                                               {"CONFIGURING", "CF"},
                                               {"BOOT_FAIL", "BF"},
                                               {"DEADLINE", "DL"},
                                               {"RESIZING", "RS"},
                                               {"REVOKED", "RV"},
                                               {"SPECIAL_EXIT", "SE"},
                                               {"STOPPED", "ST"}});

constexpr auto kReasons = std::to_array<std::string_view>({"None",
                                                           "JobHeldUser",
                                                           "JobHeldAdmin",
                                                           "launch failed requeued held",
                                                           "PartitionRemoved",
                                                           "DamagedRecord",
                                                           "Dependency",
                                                           "DependencyNeverSatisfied",
                                                           "BeginTime",
                                                           "JobArrayTaskLimit",
                                                           "Priority",
                                                           "Resources",
                                                           "ReqNodeNotAvail",
                                                           "PartitionDown",
                                                           "PartitionConfig",
                                                           "NonZeroExitCode",
                                                           "TimeLimit",
                                                           "NodeDown",
                                                           "OutOfMemory",
                                                           "JobLaunchFailure",
                                                           "Licenses",
                                                           "Reservation",
                                                           "ReservationDeleted",
                                                           "ReqNodeNotAvail, Reserved for maintenance",
                                                           "AssocMaxJobsLimit",
                                                           "AssocGrpJobsLimit",
                                                           "AssocGrpCpuLimit",
                                                           "AssocGrpGRES",
                                                           "QOSMaxJobsPerUserLimit",
                                                           "QOSMaxCpuPerUserLimit",
                                                           "QOSMaxGRESPerUser",
                                                           "QOSGrpJobsLimit",
                                                           "QOSGrpCpuLimit",
                                                           "QOSGrpGRES",
                                                           "out of memory requeued held"});
static_assert(kReasons.size() == static_cast<size_t>(Reason::kKeptOverusing) + 1);

}  // namespace

bool Request::isSound() const {
  return licenses.size() <= 64 &&
         std::ranges::all_of(licenses, [](const Gres& each) { return each.count <= kCountLimit; });
}

uint64_t Run::cpus() const {
  uint64_t sum = 0;
  for (const Share& share : shares) {
    sum += share.resources.cpus.size();
  }
  return sum;
}

bool Job::isSound() const { return state <= JobState::kPreempted && (!run || run->sharesHeld <= run->shares.size()); }

Seconds Job::elapsed(Time now) const {
  if (!run) {
    return 0;
  }
  const Time last = ended != 0 ? ended : now;
  return static_cast<Seconds>(
      std::max<Time>((isSuspended() ? run->suspendedAt : last) - run->start - static_cast<Time>(run->pausedFor), 0));
}

bool Job::isNamedBy(const Selector& selector) const {
  if (selector.tasks.empty()) {
    return selector.id == id || selector.id == family();
  }
  return array && selector.id == array->id && !array->placesOf(selector.tasks).empty();
}

std::string Job::label() const {
  if (!array) {
    return std::to_string(id);
  }
  return array->isOneTask() ? fmt::format("{}_{}", array->id, array->lowestTask())
                            : fmt::format("{}_[{}]", array->id, array->text());
}

StepRecord scriptOf(const Job& job) {
  const Run& run = *job.run;
  const Share& first = run.shares.at(0);
  // A script that gave no status was lost with its node.
  const bool isLost = job.state == JobState::kNodeFail && !run.script;
  const JobState state = isLost ? JobState::kCancelled : stateOfStep(job.state, run.status);
  return {job.attempt(),
          kBatchStep,
          "batch",
          run.start,
          first.isReleased ? job.ended : 0,
          first.isReleased ? state : JobState::kRunning,
          run.status,
          first.node,
          1,
          1,
          first.resources.cpus.size(),
          run.script};
}

JobState stateOfStep(JobState job, int32_t status) {
  if (status == 0) {
    return JobState::kCompleted;
  }
  if (job == JobState::kOutOfMemory) {
    return job;
  }
  return WIFSIGNALED(status) ? JobState::kCancelled : JobState::kFailed;
}

std::string_view nameOf(JobState state) { return kStates.at(static_cast<size_t>(state)).first; }

std::string_view abbreviationOf(JobState state) { return kStates.at(static_cast<size_t>(state)).second; }

std::optional<JobState> parseJobState(std::string_view text) {
  const std::string word = toUpper(text);
  const auto* found =
      std::ranges::find_if(kStates, [&](const Names& names) { return word == names.first || word == names.second; });
  if (found == kStates.end()) {
    throw Error("Invalid job state specified: {:.80}", printable(text));
  }
  const auto state = static_cast<JobState>(found - kStates.begin());
  return state <= JobState::kPreempted ? std::optional(state) : std::nullopt;
}

std::string_view nameOf(Reason reason) {
  const auto index = static_cast<size_t>(reason);
  return index < kReasons.size() ? kReasons.at(index) : "Unknown";
}

}  // namespace berth
