#include "daemons/scheduler/policy/priority.hpp"

#include <cmath>

namespace berth::sched {
namespace {

constexpr double kLowest = 1;
constexpr double kHighest = 1e9;
// Being overdue outweighs any response.
constexpr double kOverdue = 5e8;
constexpr double kBestResponse = 4e8;
// A job as wide as its partition is overdue this much sooner, since the nodes then take long to empty.
constexpr double kWideAllowance = 0.6;

double minutesIn(Time seconds) { return static_cast<double>(seconds) / 60; }

double sumBesideAge(const Terms<double>& terms, const Settings& settings) {
  return settings.basePriority + terms.expansion + terms.target + terms.size + terms.partition + terms.qos +
         terms.party + terms.job + terms.fairShare + terms.response + terms.overdue;
}

}  // namespace

Terms<double> termsOf(const Claimant& job, const Settings& settings, Time now) {
  const Request& request = job.request;
  const auto priority = [&](PartyKind kind) { return job.payer.party(kind).priority; };
  const auto waited = static_cast<double>(std::max<Time>(now - job.since, 0));
  const auto cpus = static_cast<double>(job.cpus);
  const auto limit = static_cast<double>(request.timeLimit == kUnlimited ? kDurationLimit : request.timeLimit);
  const double expansion = 1 + (waited / std::max(limit, static_cast<double>(settings.expansionFloor)));
  Terms<double> terms{
      .age = settings.ageWeight * waited / 60,
      .expansion = settings.expansionWeight * expansion,
      .size = (settings.cpuWeight * cpus) + (settings.nodeWeight * static_cast<double>(request.shape.fewestNodes())),
      .partition = settings.partitionWeight * job.partition.priority,
      .qos = settings.qosWeight * priority(PartyKind::kQos),
      .party = (settings.userWeight * priority(PartyKind::kUser)) +
               (settings.groupWeight * priority(PartyKind::kGroup)) +
               (settings.accountWeight * priority(PartyKind::kAccount)),
      .job = -settings.jobWeight * request.nice,
      .fairShare = job.fairShare};
  if (const double target = job.payer.party(PartyKind::kQos).expansionTarget; target > 0) {
    terms.target = settings.targetWeight / std::pow(std::max(target - expansion, 1e-4), 2);
  }
  const double width = std::min(cpus / static_cast<double>(std::max<uint64_t>(job.partitionCpus, 1)), 1.0);
  if (settings.overdueAfter > 0 &&
      waited > static_cast<double>(settings.overdueAfter) * (1 - (kWideAllowance * width))) {
    terms.overdue = kOverdue;
  } else if (settings.responseWeight > 0) {
    // Smith's rule: what a second's wait does to its slowdown, over the room that it takes. The root tempers the guess.
    const double expectedRun = std::max(limit * std::exp(job.payer.pace), static_cast<double>(kShortestRun));
    terms.response = std::min(
        settings.responseWeight * std::sqrt((job.payer.haste + (1 / limit)) / expectedRun) / width, kBestResponse);
  }
  return terms;
}

uint32_t priorityOf(const Terms<double>& terms, const Settings& settings) {
  return static_cast<uint32_t>(std::clamp(sumBesideAge(terms, settings) + terms.age, kLowest, kHighest));
}

double keyOf(const Claimant& job, const Settings& settings, Time now) {
  const double gained = settings.ageWeight * minutesIn(now);
  return std::clamp(sumBesideAge(termsOf(job, settings, now), settings) - (settings.ageWeight * minutesIn(job.since)),
                    kLowest - gained, kHighest - gained);
}

}  // namespace berth::sched
