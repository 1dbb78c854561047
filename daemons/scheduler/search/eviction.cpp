#include "daemons/scheduler/search/eviction.hpp"

#include <deque>

namespace berth::sched {
namespace {

using Keeps = Machine::Keeps;

// kOff if the demand may not preempt that caste.
PreemptMode modeFor(const State& state, const Demand& demand, const Caste& caste) {
  const PartitionConfig& own = state.config.partitions[demand.partition];
  const PartitionConfig& theirs = *caste.partition;
  const Party& qos = caste.qos->party;
  if (theirs.preemptMode != PreemptMode::kOff && own.tier >= theirs.tier && demand.preemptingQos != nullptr &&
      std::ranges::count(demand.preemptingQos->preempts, qos.name) > 0) {
    const PreemptMode mode = qos.preemptMode != PreemptMode::kUnset ? qos.preemptMode : theirs.preemptMode;
    return mode != PreemptMode::kUnset ? mode : PreemptMode::kRequeue;
  }
  return own.tier > theirs.tier && yieldsToTiers(theirs, state.config.settings) ? theirs.preemptMode
                                                                                : PreemptMode::kOff;
}

class EvictionSupply : public Supply {
 public:
  EvictionSupply(State& state, const Quest& quest, bool takesNewVictims)
      : state_(state), quest_(quest), takesNewVictims_(takesNewVictims), pools_(openPools(state, quest, true)) {}

  void offerEach(const Load& least, bool emptiestFirst, const Taker& take) override {
    std::unordered_set<HostId> seen;
    bool wantsMore = true;
    const auto offer = [&](HostId host) {
      std::optional<Offer> made = seen.insert(host).second ? offerOf(host) : std::nullopt;
      return wantsMore = !made || take(*std::move(made));
    };
    visitFree(state_, quest_, pools_, least, emptiestFirst, offer);
    for (const auto& [order, pool, yielding] : prey()) {
      for (auto next = yielding->begin();
           wantsMore && next != yielding->end() && pool->needFor(quest_.demand.placer, least); ++next) {
        ++state_.evictionWork;
        offer(std::get<HostId>(*next));
      }
    }
    for (size_t i = 0; !state_.config.settings.skipsFullNodes && i < pools_.size(); ++i) {
      for (auto host = pools_[i]->open.begin(); wantsMore && host != pools_[i]->open.end(); ++host) {
        if (state_.machine[*host].timeline.free().cpus <= 0) {
          offer(*host);
        }
      }
    }
  }

  std::optional<Offer> offerOf(HostId id) override {
    if (id == kNoHost || state_.machine[id].service != Service::kOpen ||
        std::ranges::count(pools_, state_.machine[id].pool) == 0) {
      return std::nullopt;
    }
    return offerWithout(id, [](const Tenant&) { return true; });
  }

  Eviction settle(Choices choices) {
    Eviction eviction;
    std::map<JobId, const Tenant*> victims;
    for (Choice& choice : choices) {
      const std::vector<const Tenant*> needed = victimsFor(choice, victims);
      const Offer offer = offerWithout(
          choice.host, [&](const Tenant& tenant) { return std::ranges::count(needed, tenant.id, &Tenant::id) > 0; });
      choice.amount = quest_.demand.placer.amountFor(offer, choice.load).value_or(Amount());
      eviction.usedCpus.push_back(*offer.usedCpus);
      std::ranges::for_each(needed, [&](const Tenant* tenant) { victims[tenant->id] = tenant; });
    }
    eviction.choices = std::move(choices);
    for (const auto& [id, tenant] : victims) {
      const Caste& caste = *tenant->caste;
      const Seconds grace = caste.qos->party.graceTime > 0 ? caste.qos->party.graceTime : caste.partition->graceTime;
      const bool leaves = keptBy(*tenant) == Keeps::kNothing;
      if (leaves) {
        const Time end = tenant->isLeaving ? tenant->end : std::min(tenant->end, state_.now + static_cast<Time>(grace));
        eviction.waitsUntil = std::max({eviction.waitsUntil.value_or(0), end, state_.now + 1});
      }
      if (!tenant->isLeaving && (leaves || !tenant->job->isSuspended())) {
        eviction.victims.push_back({id, modeFor(state_, quest_.demand, caste), grace});
      }
    }
    // The others may run until then.
    std::erase_if(eviction.victims,
                  [&](const Victim& victim) { return eviction.waitsUntil && victim.mode == PreemptMode::kSuspend; });
    return eviction;
  }

  // By the count of CPUs alone.
  [[nodiscard]] bool mayHelp() const {
    int64_t free = 0;
    int64_t yielded = 0;
    for (const Pool* pool : pools_) {
      free += pool->freeCpus;
      for (const auto& [caste, yielding] : pool->yielding) {
        yielded += caste == nullptr || isPrey(*caste) ? yielding.cpus : 0;
      }
    }
    return yielded > 0 && free + yielded >= quest_.demand.footprint.cpus;
  }

 private:
  [[nodiscard]] bool isPrey(const Caste& caste) const {
    return takesNewVictims_ && modeFor(state_, quest_.demand, caste) != PreemptMode::kOff;
  }

  using Prey =
      std::tuple<std::tuple<int64_t, int64_t, Time, JobId, HostId>, const Pool*, const Pool::Yielding::Tenants*>;

  [[nodiscard]] std::vector<Prey> prey() const {
    std::vector<Prey> found;
    for (const Pool* pool : pools_) {
      for (const auto& [caste, yielding] : pool->yielding) {
        const auto [start, job, host] = *yielding.tenants.begin();
        if (caste == nullptr) {
          found.push_back({{-1, 0, -start, job, host}, pool, &yielding.tenants});
        } else if (isPrey(*caste)) {
          found.push_back({{caste->tier(), caste->qos->party.priority, -start, job, host}, pool, &yielding.tenants});
        }
      }
    }
    std::ranges::sort(found);
    return found;
  }

  // If it makes way.
  [[nodiscard]] Keeps keptBy(const Tenant& tenant) const {
    if (tenant.caste == nullptr || tenant.isLeaving) {
      return tenant.caste == nullptr ? Keeps::kAll : Keeps::kNothing;
    }
    const PreemptMode mode = takesNewVictims_ ? modeFor(state_, quest_.demand, *tenant.caste) : PreemptMode::kOff;
    if (mode == PreemptMode::kSuspend) {
      return Keeps::kAllButCpus;
    }
    return mode == PreemptMode::kOff ? Keeps::kAll : Keeps::kNothing;
  }

  Offer offerWithout(HostId id, const std::function<bool(const Tenant&)>& makesWay) {
    auto [timeline, cpus] = state_.machine.imagine(
        id, [&](const Tenant& tenant) { return makesWay(tenant) ? keptBy(tenant) : Keeps::kAll; });
    const Pool& pool = *state_.machine[id].pool;
    return {id, &pool.hardware, &pool.total,
            timeline.room(windowOf(state_.now, quest_.length), state_.now, quest_.view),
            &usedCpus_.emplace_back(std::move(cpus))};
  }

  // Spares each that it can, the dearest first.
  std::vector<const Tenant*> victimsFor(const Choice& choice, const std::map<JobId, const Tenant*>& chosen) {
    std::vector<const Tenant*> victims;
    for (const Tenant& tenant : state_.machine[choice.host].tenants) {
      if (keptBy(tenant) != Keeps::kAll) {
        victims.push_back(&tenant);
      }
    }
    std::ranges::sort(victims, {}, [&](const Tenant* tenant) {
      const bool isFree = tenant->isLeaving || chosen.contains(tenant->id) ||
                          (tenant->job->isSuspended() && keptBy(*tenant) == Keeps::kAllButCpus);
      return std::tuple(!isFree, tenant->caste->tier(), tenant->caste->qos->party.priority, -tenant->job->run->start,
                        ~tenant->id);
    });
    for (size_t i = victims.size(); i-- > 0;) {
      const auto makesWay = [&](const Tenant& tenant) {
        return tenant.id != victims[i]->id && std::ranges::count(victims, tenant.id, &Tenant::id) > 0;
      };
      if (quest_.demand.placer.amountFor(offerWithout(choice.host, makesWay), choice.load)) {
        victims.erase(victims.begin() + static_cast<ptrdiff_t>(i));
      }
    }
    return victims;
  }

  State& state_;
  const Quest& quest_;
  bool takesNewVictims_;
  std::vector<const Pool*> pools_;
  std::deque<IndexSet> usedCpus_;  // of the offers
};

}  // namespace

std::optional<Eviction> findEviction(State& state, const Quest& quest) {
  for (const bool takesNewVictims : {false, true}) {
    EvictionSupply supply(state, quest, takesNewVictims);
    if (std::optional<Choices> choices = !supply.mayHelp() ? std::nullopt : quest.demand.placer.choose(supply, false)) {
      return supply.settle(*std::move(choices));
    }
  }
  return std::nullopt;
}

}  // namespace berth::sched
