// One pass through the queue. In each partition, jobs go by rank: each starts, preempts, or gets a plan, until
// ReservationDepth have plans. The others are then tried for the gaps. The partitions take turns by rank.
#include "daemons/model/host_list.hpp"
#include "daemons/scheduler/backfill.hpp"
#include "daemons/scheduler/search/eviction.hpp"
#include "daemons/scheduler/search/within_limits.hpp"

namespace berth::sched {
namespace {

// The budget is in about microseconds.
constexpr int64_t kCostOfStart = 25;
constexpr int64_t kCostOfShare = 6;
constexpr size_t kWorkInOneUnit = 3;
// A plan is made again once enough has been freed to pay for that. On a small cluster, that is at once.
constexpr size_t kFreeWork = 2000;
constexpr size_t kWorkForEachShare = 8;
// In a partition.
constexpr size_t kClaimLimit = 100;
constexpr size_t kExtraLimit = 16;
// The nodes that a pass looks at for jobs below those that have plans.
constexpr uint64_t kEvictionWorkLimit = 5000;

// How far the pass has got in one partition.
struct Walk {
  size_t partition = 0;
  size_t plans = 0;
  size_t extras = 0;
  size_t claims = 0;
  std::vector<Slot> siblings;  // the next of each kind whose earlier jobs have plans
  std::optional<Backfill> backfill;
};

class Pass {
 public:
  Pass(State& state, Actor& actor, int64_t& budget)
      : state_(state),
        settings_(state.config.settings),
        actor_(actor),
        budget_(budget),
        looksAtAll_(std::exchange(state.hasGained, false)),
        touched_(std::exchange(state.queue.touched, {})) {}

  void run() {
    std::vector<Walk> walks;
    for (size_t partition = 0; partition < state_.config.partitions.size(); ++partition) {
      if (state_.config.partitions[partition].startsJobs() && !state_.queue.line(partition).empty()) {
        walks.push_back({partition});
      }
    }
    setConfirmed(false);
    while (budget_ > 0 && takeTurn(walks)) {
    }
    const bool isComplete = budget_ > 0;
    if (isComplete) {
      havePlansChanged_ = state_.plans.dropIf([](const Plan& plan) { return !plan.isConfirmed; }) || havePlansChanged_;
    }
    setConfirmed(true);
    for (Kind* kind : aside_) {
      state_.queue.move(*kind, Kind::Place::kRanked);
    }
    state_.hasGained = state_.hasGained || !isComplete || (havePlansChanged_ && !looksAtAll_);
  }

 private:
  void setConfirmed(bool isConfirmed) {
    for (auto& [job, plan] : state_.plans.byJob) {
      plan.isConfirmed = isConfirmed;
    }
  }

  bool takeTurn(std::vector<Walk>& walks) {
    Walk* chosen = nullptr;
    Slot best;
    for (Walk& walk : walks) {
      if (const std::optional<Slot> slot = peek(walk); slot && (chosen == nullptr || slot->rank < best.rank)) {
        chosen = &walk;
        best = *slot;
      }
    }
    if (chosen != nullptr) {
      step(*chosen, best);
    }
    return chosen != nullptr;
  }

  void beginFilling(Walk& walk) {
    walk.siblings.clear();
    const auto isLeftOver = [&](const Plan& plan) { return !plan.isConfirmed && plan.partition == walk.partition; };
    havePlansChanged_ = state_.plans.dropIf(isLeftOver) || havePlansChanged_;
    walk.backfill.emplace(state_, walk.partition, looksAtAll_ || havePlansChanged_ ? nullptr : &touched_);
  }

  // The actor may have changed the queue since the last look.
  std::optional<Slot> peek(Walk& walk) const {
    std::optional<Slot> best;
    if (const Queue::Line& line = state_.queue.line(walk.partition); !walk.backfill && !line.empty()) {
      best = Queue::firstOf(*line.begin()->second.demand->first);
    }
    if (Kind* kind = walk.backfill ? walk.backfill->next() : nullptr) {
      best = Queue::firstOf(*kind);
    }
    for (auto sibling = walk.siblings.begin(); sibling != walk.siblings.end();) {
      const std::optional<Slot> slot = state_.queue.find(*sibling);
      best = slot && (!best || slot->rank < best->rank) ? slot : best;
      sibling = slot ? (*sibling = *slot, std::next(sibling)) : walk.siblings.erase(sibling);
    }
    return best;
  }

  // No more is done in this pass for the slot's kind, except for its next job if that is asked for.
  void setAside(Walk& walk, Slot slot, bool goesOn) {
    if (slot.kind->place == Kind::Place::kAside) {
      std::erase_if(walk.siblings, [&](const Slot& sibling) { return sibling.kind == slot.kind; });
    } else {
      state_.queue.move(*slot.kind, Kind::Place::kAside);
      aside_.push_back(slot.kind);
    }
    if (goesOn) {
      ++slot.task;
      walk.siblings.push_back(slot);
    }
  }

  // Until what is in its way has changed.
  void park(Walk& walk, const Slot& slot, Gate* gate, int64_t need) {
    if (slot.kind->place == Kind::Place::kAside) {
      setAside(walk, slot, false);
      return;
    }
    state_.queue.move(*slot.kind, gate != nullptr ? Kind::Place::kAtGate : Kind::Place::kStuck, gate, need);
    state_.accounts.stir(*slot.kind->payer);
    --budget_;
  }

  // Returns true if it has parked the job.
  bool parkIfBarred(Walk& walk, const Slot& slot, const View& view) {
    const Kind& kind = *slot.kind;
    // In a gap, only a job that would start is parked. So it makes no difference which others are ruled out early.
    const Quest quest{*kind.demand, kind.length, view};
    const auto mayStart = [&] {
      return kind.demand->footprint.mayPreempt ? !openPools(state_, quest, true).empty()
                                               : fitNow(state_, quest, false).has_value();
    };
    if (walk.backfill && (kind.payer->binding.empty() || !mayStart())) {
      return false;
    }
    const Prospect& prospect = prospectOf(state_, *kind.demand);
    if (prospect.obstacle != Reason::kNone) {
      state_.queue.markStuck(*kind.demand);
      std::erase_if(walk.siblings, [&](const Slot& sibling) { return sibling.kind == &kind; });
      return true;
    }
    Gate* gate = kind.payer->gateAgainst(prospect.usage, slot.rank, view, state_.now + kind.length);
    if (gate != nullptr) {
      const int64_t need = prospect.usage.at(gate->measure);
      park(walk, slot, need <= gate->limit ? gate : nullptr, need);
    }
    return gate != nullptr;
  }

  [[nodiscard]] static Applicant applicant(const Slot& slot) { return {*slot.kind->payer, slot.rank}; }

  std::optional<Choices> fit(const Slot& slot, const View& view, const Plan* own) {
    return fitWithinLimits(state_, {*slot.kind->demand, slot.kind->length, view}, applicant(slot), own);
  }

  // A machine gives a compute node to one job at a time, so the job also holds its other vnodes, with no tasks.
  void addRestOfComputeNodes(std::vector<Share>& shares, const Choices& choices) const {
    std::set<size_t> taken;
    std::ranges::for_each(choices, [&](const Choice& choice) { taken.insert(choice.host); });
    for (const Choice& choice : choices) {
      for (const size_t part : state_.config.partsBeside(choice.host)) {
        const Host& host = state_.machine[static_cast<HostId>(part)];
        if (host.tenants.empty() && taken.insert(part).second) {
          shares.push_back({state_.config.nodes[part].name, 0, host.pool->total});
        }
      }
    }
    std::ranges::sort(shares, isNaturallyBefore, &Share::node);
  }

  void start(const Slot& slot, const Plan* own, const Choices& choices, const std::vector<IndexSet>& usedCpus = {}) {
    const Demand& demand = *slot.kind->demand;
    Start chosen{slot.waiting.job, state_.config.partitions[demand.partition].name};
    chosen.shares.reserve(choices.size());
    for (size_t i = 0; i < choices.size(); ++i) {
      const Host& host = state_.machine[choices[i].host];
      Resources free = freePartOf(host.pool->total, host.used);
      free.cpus = usedCpus.empty() ? std::move(free.cpus) : host.pool->total.cpus - usedCpus[i];
      chosen.shares.push_back({state_.config.nodes[choices[i].host].name, choices[i].load.tasks,
                               demand.placer.claim(choices[i], host.pool->hardware, free)});
    }
    if (!state_.config.partitions[demand.partition].machine.empty()) {
      addRestOfComputeNodes(chosen.shares, choices);
    }
    const Claimant claimant =
        state_.claimant(*slot.kind->request, demand.partition, *slot.kind->payer, slot.waiting.since);
    chosen.priority = priorityOf(termsOf(claimant, settings_, state_.now), settings_);
    if (own != nullptr) {
      state_.plans.drop(chosen.job, *own);
      havePlansChanged_ = true;
    }
    budget_ -= kCostOfStart + (kCostOfShare * static_cast<int64_t>(choices.size()));
    actor_.start(std::move(chosen));
  }

  [[nodiscard]] bool mayEvictMore() const { return state_.evictionWork < evictionWorkBefore_ + kEvictionWorkLimit; }

  // Returns true if the job has started, or has a claim.
  bool preempt(Walk& walk, const Slot& slot, const Plan* own) {
    if (walk.claims >= kClaimLimit || (walk.backfill && !mayEvictMore()) ||
        !actor_.wouldStart(slot.waiting.job, claimants_)) {
      return false;
    }
    const Quest quest{*slot.kind->demand, slot.kind->length, {own}};
    std::optional<Eviction> eviction = findEviction(state_, quest);
    if (!eviction || !isWithinLimits(state_, quest, applicant(slot), eviction->choices)) {
      return false;
    }
    const JobId job = slot.waiting.job;
    if (eviction->waitsUntil) {
      Plan claim{.purpose = Plan::Purpose::kClaim, .start = *eviction->waitsUntil, .choices = eviction->choices};
      own = &state_.plans.add(job, *slot.kind, std::move(claim), own);
      havePlansChanged_ = havePlansChanged_ || !eviction->victims.empty();
      setAside(walk, slot, true);
      ++walk.claims;
      claimants_.push_back(job);
    }
    for (const Victim& victim : eviction->victims) {
      actor_.preempt(victim, job);
      budget_ -= kCostOfStart;
    }
    if (!eviction->waitsUntil) {
      start(slot, own, eviction->choices, eviction->usedCpus);
    }
    return true;
  }

  // A plan only ever moves to an earlier time, for as long as it can be kept.
  Plan& plan(const Slot& slot, Plan* own, bool isKept) {
    const bool isSound = isKept || (own != nullptr && own->start == kNever);
    const size_t credit = isSound && state_.freed > own->freedBefore
                              ? kFreeWork + (kWorkForEachShare * (state_.freed - own->freedBefore))
                              : 0;
    if (!isSound || own->work < credit) {
      const View view{own, isKept ? std::optional(own->partition) : std::nullopt};
      Plan made = planWithinLimits(state_, {*slot.kind->demand, slot.kind->length, view}, applicant(slot));
      budget_ -= static_cast<int64_t>(made.work / kWorkInOneUnit);
      if (!isKept || made.start <= own->start) {
        havePlansChanged_ = true;
        return state_.plans.add(slot.waiting.job, *slot.kind, std::move(made), own);
      }
      own->freedBefore = state_.freed;
    }
    own->isConfirmed = true;
    return *own;
  }

  void step(Walk& walk, const Slot& slot) {
    Kind& kind = *slot.kind;
    Plan* own = nullptr;
    const Plan* elsewhere = nullptr;
    for (auto [entry, end] = state_.plans.byJob.equal_range(slot.waiting.job); entry != end; ++entry) {
      Plan& each = entry->second;
      own = own == nullptr && !each.isConfirmed && each.partition == walk.partition ? &each : own;
      elsewhere = each.isConfirmed && each.partition != walk.partition ? &each : elsewhere;
    }
    const View view{own != nullptr ? own : elsewhere};
    if (parkIfBarred(walk, slot, view)) {
      return;
    }
    // A job that has a plan respects the later ones of its partition too, until its own time has come.
    const bool hasPlan =
        own != nullptr && own->purpose == Plan::Purpose::kPriority && !own->isStale && own->start != kNever;
    const bool isKept = hasPlan && own->start > state_.now;
    std::optional<Choices> choices = hasPlan ? fit(slot, {own, walk.partition}, own) : std::nullopt;
    if (choices = choices || isKept ? std::move(choices) : fit(slot, view, own); choices) {
      start(slot, own, *choices);
      if (walk.backfill) {
        walk.backfill->noteStart();
      }
      return;
    }
    const bool hasClaim = elsewhere != nullptr && elsewhere->purpose == Plan::Purpose::kClaim;
    if (kind.demand->footprint.mayPreempt && !hasClaim && preempt(walk, slot, own)) {
      return;
    }
    if (walk.backfill && kind.place != Kind::Place::kAside) {
      walk.backfill->noteFailure(kind, mayEvictMore());
    } else if (walk.backfill || elsewhere != nullptr) {
      setAside(walk, {&kind, slot.waiting, slot.waiting.tasks, slot.rank}, !walk.backfill);
    } else {
      planOrPark(walk, slot, own, isKept);
    }
  }

  // A job that reservations keep out for now leaves the usual plans to others. A few such have extra ones.
  void planOrPark(Walk& walk, const Slot& slot, Plan* own, bool isKept) {
    const Kind& kind = *slot.kind;
    const bool isExtra = own != nullptr && own->start != kNever
                             ? own->isExtra
                             : !state_.reservations.empty() && isShutOut(state_, {*kind.demand, kind.length}, false);
    if ((isExtra && own == nullptr && walk.extras >= kExtraLimit) ||
        !hasWindow(state_, *kind.demand, kind.length, false)) {
      park(walk, slot, nullptr, 0);
      return;
    }
    Plan& made = plan(slot, own, isKept);
    made.isExtra = isExtra || (made.start == kNever && walk.extras < kExtraLimit);
    setAside(walk, slot, made.start != kNever);
    if (made.isExtra) {
      ++walk.extras;
    } else if (++walk.plans == settings_.reservationDepth || settings_.backfill == BackfillPolicy::kNone) {
      beginFilling(walk);
    }
  }

  State& state_;
  const Settings& settings_;
  Actor& actor_;
  int64_t& budget_;
  bool looksAtAll_;
  std::unordered_set<Demand*> touched_;
  bool havePlansChanged_ = false;
  uint64_t evictionWorkBefore_ = state_.evictionWork;
  std::vector<JobId> claimants_;
  std::vector<Kind*> aside_;
};

}  // namespace

void runPass(State& state, Actor& actor, int64_t& budget) { Pass(state, actor, budget).run(); }

}  // namespace berth::sched
