// When the waiting jobs should start: each in the order of its rank gets the earliest time that delays none before it.
#include <queue>

#include "daemons/model/host_list.hpp"
#include "daemons/scheduler/search/earliest.hpp"

namespace berth::sched {
namespace {

// Any more would keep other events waiting.
constexpr size_t kJobLimit = 2000;
constexpr size_t kWorkLimit = 50'000;

struct IsLater {
  bool operator()(const Slot& a, const Slot& b) const {
    return std::tie(b.rank, b.kind->demand->partition) < std::tie(a.rank, a.kind->demand->partition);
  }
};

Forecast forecastOf(const State& state, const Plan& plan, size_t ahead) {
  Words names(plan.choices.size());
  std::ranges::transform(plan.choices, names.begin(),
                         [&](const Choice& choice) { return state.config.nodes[choice.host].name; });
  return {plan.start, compressHosts(names), ahead, plan.purpose == Plan::Purpose::kPriority,
          plan.purpose == Plan::Purpose::kClaim};
}

bool isBarred(State& state, const Slot& slot) {
  const Kind& kind = *slot.kind;
  const Prospect& prospect = prospectOf(state, *kind.demand);
  return !state.config.partitions[kind.demand->partition].startsJobs() || prospect.obstacle != Reason::kNone ||
         kind.payer->gateAgainst(prospect.usage, slot.rank, {}, 0) != nullptr ||
         !hasWindow(state, *kind.demand, kind.length, false);
}

}  // namespace

std::map<JobId, Forecast> makeForecasts(State& state) {
  std::priority_queue<Slot, std::vector<Slot>, IsLater> slots;
  for (size_t partition = 0; partition < state.config.partitions.size(); ++partition) {
    const Queue::Line& line = state.queue.line(partition);
    size_t left = state.config.partitions[partition].startsJobs() ? kJobLimit : 0;
    for (auto entry = line.begin(); entry != line.end() && left > 0; ++entry, --left) {
      slots.push(Queue::firstOf(*entry->second.demand->first));
    }
  }
  for (auto kind = state.queue.stuckKinds().begin();
       kind != state.queue.stuckKinds().end() && state.queue.stuckKinds().size() <= kJobLimit; ++kind) {
    slots.push(Queue::firstOf(**kind));
  }
  std::map<JobId, Forecast> forecasts;
  std::map<JobId, size_t> partitionOf;
  for (const auto& [job, plan] : state.plans.byJob) {
    forecasts.emplace(job, forecastOf(state, plan, 0));
    partitionOf.emplace(job, plan.partition);
  }
  std::vector<size_t> ahead(state.config.partitions.size());
  for (size_t seen = 0, work = 0; !slots.empty() && seen < kJobLimit && work < kWorkLimit; ++seen) {
    Slot slot = slots.top();
    slots.pop();
    const Kind& kind = *slot.kind;
    const JobId job = slot.waiting.job;
    const size_t partition = kind.demand->partition;
    if (Kind* next = slot.task == 0 && job == kind.rank.job && kind.place == Kind::Place::kRanked
                         ? kind.demand->ranking.after(kind.rank)
                         : nullptr) {
      slots.push(Queue::firstOf(*next));
    }
    const bool isHere = partitionOf.try_emplace(job, partition).first->second == partition;
    if (slot.task < state.plans.byJob.count(job) || !isHere) {
      forecasts[job].ahead = slot.task == 0 && isHere ? ahead[partition] : forecasts[job].ahead;
    } else if (isBarred(state, slot)) {
      partitionOf.erase(job);
      continue;
    } else {
      Plan made = planEarliest(state, {*kind.demand, kind.length, {}});
      made.purpose = Plan::Purpose::kForecast;
      work += made.work + (2 * made.choices.size());
      forecasts.try_emplace(job, forecastOf(state, state.plans.add(job, kind, std::move(made)), ahead[partition]));
    }
    ++ahead[partition];
    ++slot.task;
    if (const std::optional<Slot> next = state.queue.find(slot)) {
      slots.push(*next);
    }
  }
  state.plans.dropIf([](const Plan& plan) { return plan.purpose == Plan::Purpose::kForecast; });
  return forecasts;
}

}  // namespace berth::sched
