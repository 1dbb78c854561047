// The one table of the options of users, groups, accounts and QOS, for berth.conf and for sacctmgr.
#include "daemons/model/option_values.hpp"

namespace berth {
namespace {

using namespace values;

bool isCleared(std::string_view value) { return value == "-1" || toUpper(value) == "UNLIMITED"; }

template <Quota Party::* Member, Measure kMeasure>
void setLimit(Party& party, std::string_view value) {
  (party.*Member)[kMeasure] = isCleared(value) ? std::nullopt : std::optional(parseCount(value));
}

std::optional<FairShareTarget> target(std::string_view value) {
  using Bound = FairShareTarget::Bound;
  if (value.empty() || value == "-1") {
    return std::nullopt;
  }
  const Bound bound = value.ends_with('+') ? Bound::kFloor : Bound::kNone;
  FairShareTarget result{.bound = value.ends_with('-') ? Bound::kCeiling : bound};
  result.percent = parseDecimal(value.substr(0, value.size() - (result.bound == Bound::kNone ? 0 : 1)));
  if (result.percent > 100) {
    throw Error("a target is a percentage, up to 100");
  }
  return result;
}

std::array<bool, kMeasures.size()> exemptions(std::string_view value) {
  const Words names = {"submitjobs", "jobs", "cpus", "gpus", "all"};
  std::array<bool, kMeasures.size()> chosen{};
  for (const std::string& word : words(value)) {
    const std::string name = oneOf(word, names);
    for (const Measure measure : kMeasures) {
      chosen.at(measure) = chosen.at(measure) || name == "all" || name == names[measure];
    }
  }
  return chosen;
}

using P = Party;
constexpr Scope kAny = Scope::kAnyParty;
constexpr auto kOptions = std::to_array<Option<P>>({
    {"Priority", "", "", set<&P::priority, parseNice>, "A term of its jobs' priority.", kAny},
    {"GrpJobs", "", "", setLimit<&P::total, kJobs>, "The most jobs that run. -1 takes any limit away.", kAny},
    {"GrpSubmitJobs", "GrpSubmit", "", setLimit<&P::total, kSubmitted>,
     "The most that wait or run. Each task of an array counts.", kAny},
    {"GrpCPUs", "", "", setLimit<&P::total, kCpus>, "The most CPUs in use. Also as GrpTRES=cpu=N.", kAny},
    {"GrpGPUs", "", "", setLimit<&P::total, kGpus>, "The most GPUs in use. Also as GrpTRES=gres/gpu=N.", kAny},
    {"MaxJobs", "MaxJobsPerUser, MaxJobsPU", "", setLimit<&P::eachUser, kJobs>, "Like GrpJobs, for each of its users.",
     kAny},
    {"MaxSubmitJobs", "MaxSubmitJobsPerUser, MaxSubmit, MaxSubmitPU", "", setLimit<&P::eachUser, kSubmitted>,
     "Like GrpSubmitJobs, for each user.", kAny},
    {"MaxCPUsPerUser", "", "", setLimit<&P::eachUser, kCpus>, "Like GrpCPUs, for each user. Also as MaxTRESPerUser.",
     kAny},
    {"MaxGPUsPerUser", "", "", setLimit<&P::eachUser, kGpus>, "Like GrpGPUs, for each user.", kAny},
    {"MaxCPUsPerJob", "MaxCPUs", "", setLimit<&P::eachJob, kCpus>, "The most CPUs in one job. Also as MaxTRESPerJob.",
     kAny},
    {"MaxGPUsPerJob", "", "", setLimit<&P::eachJob, kGpus>, "The most GPUs in one job.", kAny},
    {"MaxWall", "MaxWallDurationPerJob", "", set<&P::maxWall, parseDuration>,
     "The longest time limit, and the limit of a job whose default would be longer.", kAny},
    {"Description", "Organization", "", set<&P::description, text>, "A note.", kAny},
    {"FSTarget", "", "", set<&P::target, target>,
     "Its fair share, in percent. 25+ only raises priority, and 25- only lowers it.", Scope::kNotQos},
    {"Fairshare", "Shares, Share", "", set<&P::shares, parseCount>,
     "In place of that: so many of all the shares that those of its kind have.", Scope::kNotQos},
    {"QOS", "QLIST, QosLevel", "", set<&P::allowedQos, words>, "The QOS that its jobs may have.", Scope::kNotQos},
    {"DefaultQOS", "QDEF, DefQOS", "", set<&P::defaultQos, text>, "The QOS of a job that names none.", Scope::kNotQos},
    {"Account", "Accounts", "", set<&P::accounts, words>, "The user's accounts.", Scope::kUsers},
    {"DefaultAccount", "", "", set<&P::defaultAccount, text>, "That of a job that names none. By default, the first.",
     Scope::kUsers},
    {"XFTarget", "", "", set<&P::expansionTarget, parseDecimal>, "The expansion factor that its jobs should not reach.",
     Scope::kQos},
    {"Exempt", "", "", set<&P::exemptions, exemptions>,
     "The limits of users, groups and accounts that its jobs may pass: Jobs, SubmitJobs, CPUs, GPUs or ALL.",
     Scope::kQos},
    {"Preempt", "", "", set<&P::preempts, words>, "The QOS whose jobs it may preempt.", Scope::kQos},
    {"PreemptMode", "", "", set<&P::preemptMode, parsePreemptMode>,
     "What then happens to its own jobs. By default as in their partition, or else REQUEUE.", Scope::kQos},
    {"GraceTime", "", "", set<&P::graceTime, seconds>, "In place of their partition's.", Scope::kQos},
});

}  // namespace

template <>
std::span<const Option<Party>> optionsOf() {
  return kOptions;
}

}  // namespace berth
