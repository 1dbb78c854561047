#include "daemons/scheduler/search/present.hpp"

namespace berth::sched {
namespace {

// One shelf's part in a search.
struct Source {
  const Pool* pool = nullptr;
  Shelves::Key key;
  Shelves::Cursor cursor;
};

// A node that is booked for later goes before one that is not, which a longer job could still use.
auto orderOf(const Source& source, NodePolicy policy, bool emptiestFirst, bool isFrugal) {
  const Pool& pool = *source.pool;
  const bool goesBySize = policy == NodePolicy::kLeastResources && !emptiestFirst;
  const int64_t sign = emptiestFirst ? -1 : 1;
  return std::tuple(isFrugal ? pool.size.cpus : 0, pool.traits->weight,
                    source.key.booking == nullptr || source.key.isBesideBooking, goesBySize ? pool.size.gres.size() : 0,
                    goesBySize ? pool.size.cpus : 0, goesBySize ? (pool.size.memory + 512) / 1024 : 0,
                    sign * source.cursor.cpus(), source.key.gpus, source.cursor.memory() - pool.size.memory,
                    source.cursor.host());
}

class PresentSupply : public Supply {
 public:
  PresentSupply(State& state, const Quest& quest)
      : state_(state),
        quest_(quest),
        checksEachHost_(!state.config.settings.checksLicensesFirst),
        pools_(openPools(state, quest, !checksEachHost_)) {}

  void offerEach(const Load& least, bool emptiestFirst, const Taker& take) override {
    const auto offer = [&](HostId host) {
      std::optional<Offer> made = makeOffer(host);
      return !made || take(*std::move(made));
    };
    for (size_t i = 0; !state_.config.settings.skipsFullNodes && i < pools_.size(); ++i) {
      for (const HostId host : pools_[i]->open) {
        if (state_.machine[host].timeline.free().cpus <= 0 && !offer(host)) {
          return;
        }
      }
    }
    visitFree(state_, quest_, pools_, least, emptiestFirst, std::ref(offer));
  }

  std::optional<Offer> offerOf(HostId id) override {
    const bool isOpen = id != kNoHost && state_.machine[id].service == Service::kOpen &&
                        std::ranges::count(pools_, state_.machine[id].pool) > 0;
    return isOpen ? makeOffer(id) : std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<Offer> makeOffer(HostId id) const {
    const Host& host = state_.machine[id];
    if (checksEachHost_ && !hasLicenses(state_, quest_, *host.pool)) {
      return std::nullopt;
    }
    return Offer{id, &host.pool->hardware, &host.pool->total,
                 host.timeline.room(windowOf(state_.now, quest_.length), state_.now, quest_.view), &host.used.cpus};
  }

  const State& state_;
  const Quest& quest_;
  bool checksEachHost_;
  std::vector<const Pool*> pools_;
};

class IdleSupply : public Supply {
 public:
  IdleSupply(const Machine& machine, const Placer& placer, std::vector<const Pool*> pools, bool alsoClosed)
      : machine_(machine), placer_(placer), pools_(std::move(pools)), alsoClosed_(alsoClosed) {}

  void offerEach(const Load& least, bool emptiestFirst, const Taker& take) override {
    std::ranges::sort(pools_, {}, [&](const Pool* pool) { return emptiestFirst ? -pool->size.cpus : pool->size.cpus; });
    for (const Pool* pool : pools_) {
      for (const std::set<HostId>* hosts : {&pool->open, alsoClosed_ ? &pool->closed : &kNone}) {
        for (auto host = hosts->begin(); host != hosts->end() && placer_.amountFor(pool->idleOffer(), least); ++host) {
          if (!take(pool->idleOffer(*host))) {
            return;
          }
        }
      }
    }
  }

  std::optional<Offer> offerOf(HostId id) override {
    const bool isThere = id != kNoHost && (alsoClosed_ || machine_[id].service != Service::kClosed) &&
                         std::ranges::count(pools_, machine_[id].pool) > 0;
    return isThere ? std::optional(machine_[id].pool->idleOffer(id)) : std::nullopt;
  }

 private:
  inline static const std::set<HostId> kNone;

  const Machine& machine_;
  const Placer& placer_;
  std::vector<const Pool*> pools_;
  bool alsoClosed_;
};

bool isFree(const State& state, const Quest& quest, const License& license, int64_t count) {
  return license.timeline.free().cpus >= count &&
         license.timeline.room(windowOf(state.now, quest.length), state.now, quest.view).cpus >= count;
}

}  // namespace

const std::vector<const Pool*>& poolsOf(State& state, const Demand& demand) {
  if (std::exchange(demand.poolsVersion, state.machine.version()) != state.machine.version()) {
    demand.pools = state.extentOf(demand.partition).pools;
    std::erase_if(demand.pools, [&](const Pool* pool) {
      const auto isNamed = [&](const Reserved* reserved) { return (*reserved)->name == demand.access.named; };
      const auto isServed = [&](const LicenseWish& wish) {
        return wish.instanceAmong(pool->traits->licenses) != nullptr;
      };
      return !satisfies(pool->traits->features, demand.placer.shape().constraint) ||
             (!demand.access.named.empty() && std::ranges::none_of(pool->calendar, isNamed)) ||
             !std::ranges::all_of(demand.licenses, isServed);
    });
  }
  return demand.pools;
}

bool hasLicenses(const State& state, const Quest& quest, const Pool& pool) {
  return std::ranges::all_of(quest.demand.licenses, [&](const LicenseWish& wish) {
    return isFree(state, quest, *wish.instanceAmong(pool.traits->licenses), wish.count);
  });
}

std::vector<const Pool*> openPools(State& state, const Quest& quest, bool checksLicenses) {
  const Demand& demand = quest.demand;
  bool differsByPool = false;
  for (size_t i = 0; checksLicenses && i < demand.licenses.size(); ++i) {
    const LicenseWish& wish = demand.licenses[i];
    differsByPool = differsByPool || wish.instances.size() != 1;
    if (wish.instances.size() == 1 && !isFree(state, quest, *wish.instances[0], wish.count)) {
      return {};
    }
  }
  std::vector<const Pool*> pools = poolsOf(state, demand);
  std::erase_if(pools, [&](const Pool* pool) {
    return postpone(pool->calendar, demand.access, state.now, quest.length) != state.now ||
           (differsByPool && !hasLicenses(state, quest, *pool));
  });
  return pools;
}

void visitFree(const State& state, const Quest& quest, const std::vector<const Pool*>& pools, const Load& least,
               bool emptiestFirst, const std::function<bool(HostId)>& visit) {
  const NodePolicy policy = state.config.settings.nodePolicy;
  emptiestFirst = emptiestFirst || policy == NodePolicy::kSpread;
  const Window window = windowOf(state.now, quest.length);
  std::vector<Source> sources;
  for (const Pool* pool : pools) {
    const std::optional<Need> need = pool->freeCpus > 0 ? pool->needFor(quest.demand.placer, least) : std::nullopt;
    if (!need) {
      continue;
    }
    for (const auto& [key, shelf] : pool->shelves.all()) {
      const bool isHindered = key.booking != nullptr && quest.view.sees(*key.booking) &&
                              key.booking->window.begin < window.end && key.booking->window.end > window.begin;
      if (key.isBesideBooking != isHindered || key.gpus < need->gpus || shelf.rbegin()->first < need->cpus) {
        continue;
      }
      if (const Shelves::Cursor cursor(shelf, emptiestFirst, *need); !cursor.isAtEnd()) {
        sources.push_back({pool, key, cursor});
      }
    }
  }
  for (Load known = least; !sources.empty();) {
    Source& best = *std::ranges::min_element(
        sources, {}, [&](const Source& each) { return orderOf(each, policy, emptiestFirst, quest.isFrugal); });
    if (!visit(best.cursor.host())) {
      return;
    }
    best.cursor.advance();
    if (std::exchange(known, least) != least) {
      for (Source& source : sources) {
        source.cursor.raise(source.pool->needFor(quest.demand.placer, least).value_or(Need{INT64_MAX}));
      }
    }
    std::erase_if(sources, [](const Source& source) { return source.cursor.isAtEnd(); });
  }
}

std::optional<Choices> fitNow(State& state, const Quest& quest, bool isGreedy) {
  PresentSupply supply(state, quest);
  return quest.demand.placer.choose(supply, isGreedy);
}

std::optional<Choices> fitOnIdle(const State& state, const Demand& demand, const std::vector<const Pool*>& pools,
                                 bool alsoClosed) {
  IdleSupply supply(state.machine, demand.placer, pools, alsoClosed);
  return demand.placer.choose(supply, false);
}

const Prospect& prospectOf(State& state, const Demand& demand) {
  if (std::exchange(demand.prospectVersion, state.machine.version()) != state.machine.version()) {
    const std::vector<const Pool*>& pools = poolsOf(state, demand);
    const std::optional<Choices> choices = fitOnIdle(state, demand, pools, false);
    const auto isUnknown = [](const Pool* pool) { return pool->size.cpus == 0; };
    if (choices) {
      demand.prospect = {Reason::kNone, usageOf(*choices, state.machine)};
    } else if (std::ranges::any_of(pools, isUnknown) || fitOnIdle(state, demand, pools, true)) {
      demand.prospect = {Reason::kNodesUnavailable};
    } else {
      demand.prospect = {Reason::kPartitionConfig};
    }
  }
  return demand.prospect;
}

bool isShutOut(State& state, const Quest& quest, bool checksLicenses) {
  const std::vector<const Pool*> pools = openPools(state, quest, checksLicenses);
  return pools.size() < poolsOf(state, quest.demand).size() && !fitOnIdle(state, quest.demand, pools, false);
}

bool hasWindow(State& state, const Demand& demand, Time length, bool alsoClosed) {
  std::vector<const Pool*> pools = poolsOf(state, demand);
  const auto neverOpens = [&](const Pool* pool) {
    return firstOpening(pool->calendar, demand.access, state.now, length) == kNever;
  };
  return std::erase_if(pools, neverOpens) == 0 || fitOnIdle(state, demand, pools, alsoClosed);
}

}  // namespace berth::sched
