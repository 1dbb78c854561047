// The scheduler's answers to why a job waits, and to whether a request could start.
#include <fmt/core.h>

#include "daemons/scheduler/search/within_limits.hpp"

namespace berth::sched {
namespace {

// The most hopeful first. Limits come after these.
constexpr std::array kByHope = {Reason::kResources, Reason::kPriority, Reason::kLicenses, Reason::kReservation,
                                Reason::kMaintenance};

Reason reasonFor(const Gate& gate) {
  using enum Reason;
  const size_t column = std::max<size_t>(gate.measure, kJobs) - kJobs;
  if (gate.kind == PartyKind::kQos) {
    return (gate.isForEachUser ? std::array{kQosUserJobLimit, kQosUserCpuLimit, kQosUserGpuLimit}
                               : std::array{kQosJobLimit, kQosCpuLimit, kQosGpuLimit})
        .at(column);
  }
  return std::array{gate.isForEachUser ? kUserJobLimit : kJobLimit, kCpuLimit, kGpuLimit}.at(column);
}

Restraint restraintOf(const Gate& gate, const Usage& need) {
  return {nameOfLimit(gate.kind, gate.name, gate.measure, gate.isForEachUser), gate.measure, gate.limit, gate.used,
          need.at(gate.measure)};
}

View viewOf(const State& state, JobId job) {
  const auto found = state.plans.byJob.lower_bound(job);
  return {found != state.plans.byJob.end() && found->first == job ? &found->second : nullptr};
}

std::set<std::string> reservationsAgainst(State& state, const Kind& kind) {
  std::set<std::string> names;
  for (const Pool* pool : poolsOf(state, *kind.demand)) {
    for (const Reserved* reserved : pool->calendar) {
      if (reserved->postpone(kind.demand->access, state.now, kind.length) != state.now) {
        names.insert((*reserved)->name);
      }
    }
  }
  return names;
}

// What keeps out every job of the kind, unless it has a plan.
Reason obstacleOf(State& state, const Kind& kind) {
  const Demand& demand = *kind.demand;
  const Prospect& prospect = prospectOf(state, demand);
  if (!state.config.partitions[demand.partition].startsJobs()) {
    return Reason::kPartitionDown;
  }
  if (prospect.obstacle != Reason::kNone) {
    return prospect.obstacle;
  }
  if (const Gate* gate = kind.payer->gateAgainst(prospect.usage, kind.rank, {}, 0)) {
    return reasonFor(*gate);
  }
  if (kind.place == Kind::Place::kAtGate) {
    return reasonFor(*kind.gate);
  }
  const Quest quest{demand, kind.length, {.isBlind = true}};
  if (!state.reservations.empty() && isShutOut(state, quest, false)) {
    const bool isMaintenance = std::ranges::any_of(reservationsAgainst(state, kind), [&](const std::string& name) {
      return state.reservations.at(name)->isMaintenance;
    });
    return isMaintenance && demand.access.named.empty() ? Reason::kMaintenance : Reason::kReservation;
  }
  return !demand.licenses.empty() && isShutOut(state, quest, true) ? Reason::kLicenses : Reason::kPriority;
}

size_t indexOf(const State& state, const PartitionConfig& partition) {
  return static_cast<size_t>(&partition - state.config.partitions.data());
}

}  // namespace

std::pair<uint32_t, Terms<double>> Scheduler::priorityOf(const Job& job) const {
  State& state = *state_;
  Payer& payer = state.accounts.payerOf(*job.request);
  std::pair<uint32_t, Terms<double>> best;
  state.forEachPartition(*job.request, [&](size_t partition) {
    const Terms<double> terms =
        termsOf(state.claimant(*job.request, partition, payer, job.eligible()), state.config.settings, state.now);
    if (const uint32_t priority = sched::priorityOf(terms, state.config.settings); priority > best.first) {
      best = {priority, terms};
    }
  });
  return best;
}

Reason Scheduler::whyWaiting(const Job& job) const {
  State& state = *state_;
  std::optional<Reason> best;
  for (const Kind* kind : state.queue.kindsOf(job)) {
    if (std::exchange(kind->obstacleVersion, state.version) != state.version) {
      kind->obstacle = obstacleOf(state, *kind);
    }
    best =
        !best || std::ranges::find(kByHope, kind->obstacle) < std::ranges::find(kByHope, *best) ? kind->obstacle : best;
  }
  const bool isLimited = best >= Reason::kUserJobLimit;
  if ((best == Reason::kPriority || isLimited) && state.plans.byJob.contains(job.id)) {
    return Reason::kResources;
  }
  return best.value_or(Reason::kPriority);
}

std::optional<Restraint> Scheduler::restraintOn(const Job& job) const {
  for (const Kind* kind : state_->queue.kindsOf(job)) {
    const Usage& need = prospectOf(*state_, *kind->demand).usage;
    const Gate* gate = kind->payer->gateAgainst(need, kind->rank, viewOf(*state_, job.id), state_->now + kind->length);
    if (gate = gate != nullptr ? gate : kind->gate; gate != nullptr) {
      return restraintOf(*gate, need);
    }
  }
  return std::nullopt;
}

Words Scheduler::reservationsAgainst(const Job& job) const {
  std::set<std::string> names;
  for (const Kind* kind : state_->queue.kindsOf(job)) {
    names.merge(sched::reservationsAgainst(*state_, *kind));
  }
  return {names.begin(), names.end()};
}

std::optional<Forecast> Scheduler::forecastOf(const Job& job) const {
  State& state = *state_;
  if (std::exchange(state.forecastVersion, state.version) != state.version) {
    state.forecasts = makeForecasts(state);
  }
  const auto found = state.forecasts.find(job.id);
  return found == state.forecasts.end() ? std::nullopt : std::optional(found->second);
}

bool Scheduler::wouldStart(const Request& request, const Job* job, bool ignoresPlans) const {
  State& state = *state_;
  View view = viewOf(state, job != nullptr ? job->id : 0);
  view.isBlind = ignoresPlans;
  Payer& payer = state.accounts.payerOf(request);
  bool starts = false;
  state.forEachPartition(request, [&](size_t partition) {
    const auto isAhead = [&](const auto& entry) {
      return entry.second.partition == partition && !entry.second.isExtra && view.sees(entry.second);
    };
    if (!state.config.partitions[partition].startsJobs() ||
        (state.config.settings.backfill == BackfillPolicy::kNone && std::ranges::any_of(state.plans.byJob, isAhead))) {
      return;
    }
    const Demand demand = state.queue.makeDemand(request, partition);
    const Claimant claimant = state.claimant(request, partition, payer, job != nullptr ? job->eligible() : state.now);
    const Rank rank{demand.tier, keyOf(claimant, state.config.settings, state.now),
                    job != nullptr ? job->id : UINT64_MAX};
    starts = starts || fitWithinLimits(state, {demand, lengthOf(request), view}, {payer, rank}, nullptr);
  });
  return starts;
}

bool Scheduler::couldRun(const Request& request, const PartitionConfig& partition, Hosts among) const {
  State& state = *state_;
  const Demand demand = state.queue.makeDemand(request, indexOf(state, partition));
  const std::vector<const Pool*>& pools = poolsOf(state, demand);
  if (among == Hosts::kOpen) {
    return fitOnIdle(state, demand, pools, false).has_value();
  }
  size_t hosts = 0;
  bool hasUnknown = false;
  for (const Pool* pool : pools) {
    hosts += pool->open.size() + pool->closed.size();
    hasUnknown = hasUnknown || pool->size.cpus == 0;
  }
  if (hasUnknown && request.shape.fewestNodes() <= hosts) {
    return true;
  }
  return fitOnIdle(state, demand, pools, true) &&
         (among == Hosts::kAllAtAnyTime || hasWindow(state, demand, lengthOf(request), true));
}

std::optional<Restraint> Scheduler::objection(const Request& request, const PartitionConfig& partition,
                                              uint64_t tasks) const {
  State& state = *state_;
  const Payer& payer = state.accounts.payerOf(request);
  const auto limitsJobs = [](const Member* member) { return member->party.eachJob != Quota(); };
  if (payer.binding.empty() && std::ranges::none_of(payer.members, limitsJobs)) {
    return std::nullopt;
  }
  const Demand demand = state.queue.makeDemand(request, indexOf(state, partition));
  const std::optional<Choices> choices = fitOnIdle(state, demand, poolsOf(state, demand), true);
  Usage need = choices ? usageOf(*choices, state.machine)
                       : Usage{0, 1, demand.footprint.cpus, static_cast<int64_t>(request.shape.gpuCount())};
  need[kSubmitted] = static_cast<int64_t>(tasks);
  for (const Gate* gate : payer.binding) {
    // A limit of no running jobs is how an admin pauses somebody.
    const int64_t count = gate->measure == kJobs ? 0 : need.at(gate->measure);
    if (count > 0 && count + (gate->measure == kSubmitted ? gate->used : 0) > gate->limit) {
      return restraintOf(*gate, need);
    }
  }
  for (const Measure measure : {kCpus, kGpus}) {
    if (const std::optional<Cap> cap = payer.capOnEachJob(measure); cap && need.at(measure) > cap->most) {
      return Restraint{fmt::format("Max{}PerJob of {} {}", measure == kCpus ? "CPUs" : "GPUs", nameOf(cap->kind),
                                   payer.party(cap->kind).name),
                       measure, cap->most, 0, need.at(measure)};
    }
  }
  return std::nullopt;
}

}  // namespace berth::sched
