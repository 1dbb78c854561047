#include "daemons/model/job.hpp"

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
                                               {"CONFIGURING", "CF"},
                                               {"PREEMPTED", "PR"},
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
                                                           "JobLaunchFailure"});
static_assert(kReasons.size() == static_cast<size_t>(Reason::kLaunchFailure) + 1);

}  // namespace

bool Job::isSound() const { return state <= JobState::kRequeued && (!run || run->sharesHeld <= run->shares.size()); }

Seconds Job::elapsed(Time now) const {
  return run ? static_cast<Seconds>(std::max<Time>((ended != 0 ? ended : now) - run->start, 0)) : 0;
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
  return state <= JobState::kRequeued ? std::optional(state) : std::nullopt;
}

std::string_view nameOf(Reason reason) {
  const auto index = static_cast<size_t>(reason);
  return index < kReasons.size() ? kReasons.at(index) : "Unknown";
}

}  // namespace berth
