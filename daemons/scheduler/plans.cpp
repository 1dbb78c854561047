#include "daemons/scheduler/plans.hpp"

#include "daemons/scheduler/state.hpp"

namespace berth::sched {

Plan& Plans::add(JobId job, const Kind& kind, Plan plan, const Plan* old) {
  auto place = byJob.upper_bound(job);
  for (auto entry = byJob.lower_bound(job); entry != place; ++entry) {
    if (&entry->second == old) {
      place = erase(entry);
      break;
    }
  }
  Plan& added = byJob.emplace_hint(place, job, std::move(plan))->second;
  const bool isTentative = added.purpose == Plan::Purpose::kForecast;
  added.partition = kind.demand->partition;
  added.window = windowOf(added.start, kind.length);
  added.window.begin = added.purpose == Plan::Purpose::kClaim ? state_.now : added.start;
  added.payer = kind.payer;
  added.freedBefore = state_.freed;
  for (Choice& choice : added.choices) {
    const Host& host = state_.machine[choice.host];
    // Only a whole node is sure to have the right CPUs.
    choice.amount.cpus = kind.demand->placer.needsTopology() ? host.pool->size.cpus : choice.amount.cpus;
    state_.machine.book(choice.host, added, choice.amount, isTentative);
    if (!isTentative) {
      check(host.timeline, true);
    }
  }
  added.seats = seatsOn(*kind.demand, added.choices, state_.machine);
  for (const Seats& seats : added.seats) {
    seats.license->timeline.book(added, {seats.count});
    if (!isTentative) {
      check(seats.license->timeline, true);
    }
  }
  if (!isTentative && !added.choices.empty()) {
    const Usage usage = usageOf(added.choices, state_.machine);
    added.gates = kind.payer->binding;
    for (Gate* gate : added.gates) {
      gate->promises.emplace_back(&added, usage.at(gate->measure));
    }
  }
  return added;
}

Plans::ByJob::iterator Plans::erase(ByJob::iterator entry) {
  const Plan& plan = entry->second;
  for (const Choice& choice : plan.choices) {
    state_.machine.unbook(choice.host, plan, plan.purpose == Plan::Purpose::kForecast);
  }
  for (const Seats& seats : plan.seats) {
    seats.license->timeline.unbook(plan);
  }
  for (Gate* gate : plan.gates) {
    std::erase_if(gate->promises, [&](const auto& promise) { return promise.first == &plan; });
  }
  if (!plan.gates.empty()) {
    state_.accounts.stir(*plan.payer);
  }
  return byJob.erase(entry);
}

void Plans::drop(JobId job, const Plan& plan) {
  auto entry = byJob.lower_bound(job);
  while (&entry->second != &plan) {
    ++entry;
  }
  erase(entry);
}

bool Plans::dropAll(JobId job) {
  auto [entry, end] = byJob.equal_range(job);
  const bool hadAny = entry != end;
  while (entry != end) {
    entry = erase(entry);
  }
  return hadAny;
}

bool Plans::dropIf(const std::function<bool(const Plan&)>& isPicked) {
  const size_t before = byJob.size();
  for (auto entry = byJob.begin(); entry != byJob.end();) {
    entry = isPicked(entry->second) ? erase(entry) : std::next(entry);
  }
  return byJob.size() < before;
}

void Plans::check(const Timeline& timeline, bool onlyUnconfirmed) {
  for (const Booking* booking : timeline.bookings()) {
    // Timelines only point to the plans that are here.
    auto& plan = const_cast<Plan&>(static_cast<const Plan&>(*booking));
    if (!plan.isStale && !(onlyUnconfirmed && plan.isConfirmed) && plan.purpose == Plan::Purpose::kPriority) {
      const Window window{std::max(plan.window.begin, state_.now + 1), plan.window.end};
      plan.isStale = timeline.room(window, state_.now, {.partition = plan.partition}).isNegative();
    }
  }
}

std::vector<Seats> seatsOn(const std::vector<LicenseWish>& wishes, const std::vector<const Pool*>& pools) {
  std::vector<Seats> seats;
  for (const LicenseWish& wish : wishes) {
    for (const Pool* pool : pools) {
      const Seats more{wish.instanceAmong(pool->traits->licenses), wish.count};
      if (more.license != nullptr && std::ranges::count(seats, more) == 0) {
        seats.push_back(more);
      }
    }
  }
  return seats;
}

std::vector<Seats> seatsOn(const Demand& demand, const Choices& choices, const Machine& machine) {
  std::vector<const Pool*> pools(demand.licenses.empty() ? 0 : choices.size());
  for (size_t i = 0; i < pools.size(); ++i) {
    pools[i] = machine[choices[i].host].pool;
  }
  return seatsOn(demand.licenses, pools);
}

Usage usageOf(const Choices& choices, const Machine& machine) {
  Usage usage{};
  usage[kJobs] = 1;
  for (const Choice& choice : choices) {
    usage[kCpus] += choice.amount.cpus;
    usage[kGpus] += choice.amount.gpus(machine[choice.host].pool->total);
  }
  return usage;
}

}  // namespace berth::sched
