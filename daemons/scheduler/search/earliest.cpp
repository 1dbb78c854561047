// Goes forward in time. A node is looked at only once a job on it has ended, and again only when its room could grow
// or shrink. So a job that can start soon costs little, however large the cluster.
#include "daemons/scheduler/search/earliest.hpp"

#include <queue>

namespace berth::sched {
namespace {

// For each pool. Standing reservations repeat, so if so many openings do not do, none will.
constexpr size_t kReopeningLimit = 200;

// The nodes that have room at the time in hand.
struct Tally {
  uint64_t nodes = 0;
  Load sum;
  std::map<uint64_t, uint64_t, std::greater<>> nodesByTasks;

  void add(const Load& load, uint64_t count) {
    nodes += count;
    sum = {sum.tasks + (count * load.tasks), sum.gpus + (count * load.gpus)};
    nodesByTasks[load.tasks] += count;
  }

  void add(const Tally& other) {
    nodes += other.nodes;
    sum = {sum.tasks + other.sum.tasks, sum.gpus + other.sum.gpus};
    for (const auto& [tasks, count] : other.nodesByTasks) {
      nodesByTasks[tasks] += count;
    }
  }

  // It is exact unless the job names nodes or counts GPUs over all of them.
  [[nodiscard]] bool maySuffice(const Placer& placer) const {
    if (nodes < placer.fewestNodes() || !placer.covers(sum)) {
      return false;
    }
    Load best{0, sum.gpus};
    uint64_t left = placer.mostNodes(false);
    for (auto entry = nodesByTasks.begin(); entry != nodesByTasks.end() && left > 0; ++entry) {
      best.tasks += entry->first * std::min(left, entry->second);
      left -= std::min(left, entry->second);
    }
    return placer.covers(best);
  }
};

// What the pools' sweeps share.
struct Effort {
  const State& state;
  const Quest& quest;
  Load least;  // a node with less room is of no use
  std::vector<bool> isSeen;
  size_t work = 0;
  size_t requiredWithRoom = 0;
};

class PoolSweep {
 public:
  PoolSweep(Effort& effort, const Pool& pool, Need need)
      : effort_(effort),
        placer_(effort.quest.demand.placer),
        pool_(pool),
        need_(need),
        nextEnd_(pool.byFirstEnd.begin()) {
    findOpening(effort.state.now + 1);
  }

  [[nodiscard]] bool isOpenAt(Time time) const { return opensAt_ <= time; }
  [[nodiscard]] const Tally& tally() const { return tally_; }

  // As far as reservations and licences go.
  void findOpening(Time from) {
    const auto& [demand, length, view, isFrugal] = effort_.quest;
    for (opensAt_ = 0; opensAt_ != from && from < kNever;) {
      opensAt_ = firstOpening(pool_.calendar, demand.access, from, length);
      reopenings_ += opensAt_ > from ? 1 : 0;
      from = opensAt_;
      for (const LicenseWish& wish : demand.licenses) {
        from = wish.instanceAmong(pool_.traits->licenses)->firstRoom(wish.count, from, length, effort_.state.now, view);
      }
    }
    opensAt_ = reopenings_ > kReopeningLimit ? kNever : from;
  }

  void recheck(Time time) {
    if (isOpenAt(time)) {
      findOpening(time);
    }
  }

  [[nodiscard]] Time nextEvent(Time time) const {
    if (!isOpenAt(time)) {
      return opensAt_;
    }
    return isAmple_ ? kNever : std::min(events_.empty() ? kNever : events_.top().first, nextEnd());
  }

  void advanceTo(Time time) {
    if (!std::exchange(hasBegun_, true)) {
      begin(time);
    }
    // Nodes that are free at the same moment are all looked at, so that the choice among them is a good one.
    for (Time last = 0, next = 0;
         (next = std::min(events_.empty() ? kNever : events_.top().first, nextEnd())) <= time &&
         (!isAmple_ || next == last);
         last = next) {
      if (next == nextEnd()) {
        std::ranges::for_each(nextEnd_++->second, [&](HostId host) { meet(host, time); });
      } else {
        const HostId host = events_.top().second;
        events_.pop();
        examine(host, time);
      }
    }
  }

  void addOffers(Time time, std::vector<Offer>& offers) const {
    for (const auto& [host, load] : rooms_) {
      offers.push_back(offerAt(host, time));
    }
  }

 private:
  using Event = std::pair<Time, HostId>;

  [[nodiscard]] Time nextEnd() const {
    const bool needsOthers = placer_.required().size() < placer_.mostNodes(false);
    return needsOthers && nextEnd_ != pool_.byFirstEnd.end() ? std::max(nextEnd_->first, effort_.state.now + 1)
                                                             : kNever;
  }

  void begin(Time time) {
    const Machine& machine = effort_.state.machine;
    for (const HostId host : placer_.required()) {
      if (host != kNoHost && machine[host].pool == &pool_ && machine[host].service != Service::kClosed) {
        meet(host, time);
      }
    }
    if (placer_.required().size() < placer_.mostNodes(false)) {
      visitFree(effort_.state, {effort_.quest.demand, 0, {.isBlind = true}}, {&pool_}, effort_.least, true,
                [&](HostId host) {
                  meet(host, time);
                  return !isAmple_;
                });
    }
  }

  [[nodiscard]] Offer offerAt(HostId host, Time time) const {
    const Quest& quest = effort_.quest;
    return {host, &pool_.hardware, &pool_.total,
            effort_.state.machine[host].timeline.room(windowOf(time, quest.length), effort_.state.now, quest.view)};
  }

  [[nodiscard]] Time firstRoom(HostId host, Time from, const Need& need) const {
    return effort_.state.machine[host].timeline.firstRoom(
        from, effort_.quest.length, effort_.state.now, effort_.quest.view, [&](const Amount& level) {
          return level.cpus >= need.cpus && level.memory >= need.memory &&
                 (need.gpus == 0 || level.gpus(pool_.total) >= need.gpus);
        });
  }

  void meet(HostId host, Time time) {
    if (effort_.isSeen[host]) {
      return;
    }
    effort_.isSeen[host] = true;
    ++effort_.work;
    // A busy node stays so for as long as it has all of its jobs.
    const Host& node = effort_.state.machine[host];
    const Time first =
        firstRoom(host, node.service == Service::kBusy ? std::max(time, node.timeline.firstEnd()) : time, need_);
    if (first == time) {
      examine(host, time);
    } else if (first < kNever) {
      events_.emplace(first, host);
    }
  }

  void count(HostId host, const Load& load, uint64_t sign) {
    tally_.add(load, sign);
    effort_.requiredWithRoom += std::ranges::binary_search(placer_.required(), host) ? sign : 0;
    if (!effort_.state.machine[host].timeline.isBooked()) {
      lasting_.add(load, sign);
      isAmple_ = placer_.required().empty() && placer_.shape().gpus == 0 && lasting_.maySuffice(placer_);
    }
  }

  void examine(HostId host, Time time) {
    effort_.work += 2;
    const std::optional<Load> load = placer_.capacity(offerAt(host, time));
    if (const auto before = rooms_.extract(host)) {
      count(host, before.mapped(), UINT64_MAX);
    }
    std::optional<Need> more = need_;
    if (load) {
      rooms_[host] = *load;
      count(host, *load, 1);
      const Shape& shape = placer_.shape();
      const bool mayGrow = load->tasks < (shape.tasksPerNode > 0 ? shape.tasksPerNode : shape.tasks);
      if (shape.gpus == 0) {
        more = mayGrow ? pool_.needFor(placer_, {load->tasks + 1}) : std::nullopt;
      }
    }
    const Timeline& timeline = effort_.state.machine[host].timeline;
    Time next = more ? firstRoom(host, timeline.nextChange(time, effort_.state.now), *more) : kNever;
    for (size_t i = 0; load && i < timeline.bookings().size(); ++i) {
      const Time reaches = timeline.bookings()[i]->window.begin - effort_.quest.length + 1;
      next = reaches > time ? std::min(next, reaches) : next;
    }
    effort_.work += timeline.bookings().size() / 4;
    if (next < kNever) {
      events_.emplace(next, host);
    }
  }

  Effort& effort_;
  const Placer& placer_;
  const Pool& pool_;
  Need need_;
  Time opensAt_ = 0;
  size_t reopenings_ = 0;
  bool hasBegun_ = false;
  std::map<Time, std::vector<HostId>>::const_iterator nextEnd_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::unordered_map<HostId, Load> rooms_;
  Tally tally_;
  Tally lasting_;         // of the nodes that are not booked, whose room only grows
  bool isAmple_ = false;  // those alone are enough
};

Load leastUseful(State& state, const Demand& demand) {
  Load largest;
  uint64_t nodes = 0;
  for (const Pool* pool : poolsOf(state, demand)) {
    if (const std::optional<Load> load = demand.placer.capacity(pool->idleOffer())) {
      largest = {std::max(largest.tasks, load->tasks), std::max(largest.gpus, load->gpus)};
      nodes += pool->open.size();
    }
  }
  return demand.placer.leastUseful(largest, nodes);
}

bool maySuffice(const std::list<PoolSweep>& sweeps, const Effort& effort, Time time) {
  const Placer& placer = effort.quest.demand.placer;
  uint64_t nodes = 0;
  Load sum;
  for (const PoolSweep& sweep : sweeps) {
    if (const Tally& tally = sweep.tally(); sweep.isOpenAt(time)) {
      nodes += tally.nodes;
      sum = {sum.tasks + tally.sum.tasks, sum.gpus + tally.sum.gpus};
    }
  }
  if (nodes < placer.fewestNodes() || !placer.covers(sum) || effort.requiredWithRoom < placer.required().size()) {
    return false;
  }
  Tally all;
  for (const PoolSweep& sweep : sweeps) {
    all.add(sweep.isOpenAt(time) ? sweep.tally() : Tally());
  }
  return all.maySuffice(placer);
}

// The nodes that have least free now come first.
std::optional<Choices> chooseAt(const std::list<PoolSweep>& sweeps, Effort& effort, Time time) {
  std::vector<Offer> offers;
  for (const PoolSweep& sweep : sweeps) {
    if (sweep.isOpenAt(time)) {
      sweep.addOffers(time, offers);
    }
  }
  effort.work += offers.size();
  std::ranges::sort(offers, {}, [&](const Offer& offer) {
    const Host& host = effort.state.machine[offer.host];
    return std::tuple(host.timeline.free().cpus, host.pool->traits->weight, offer.host);
  });
  ListedSupply supply(std::move(offers));
  return effort.quest.demand.placer.choose(supply, false);
}

}  // namespace

Plan planEarliest(State& state, const Quest& quest) {
  const Placer& placer = quest.demand.placer;
  Effort effort{state, quest, leastUseful(state, quest.demand), std::vector<bool>(state.machine.size())};
  std::list<PoolSweep> sweeps;
  for (const Pool* pool : poolsOf(state, quest.demand)) {
    if (std::optional<Need> need = pool->needFor(placer, effort.least)) {
      need->cpus = placer.needsTopology() ? pool->size.cpus : need->cpus;
      sweeps.emplace_back(effort, *pool, *need);
    }
  }
  Plan plan;
  for (Time time = state.now + 1; time < kNever;) {
    for (PoolSweep& sweep : sweeps) {
      if (sweep.isOpenAt(time)) {
        sweep.advanceTo(time);
      }
    }
    if (maySuffice(sweeps, effort, time)) {
      // A pool that had opened may have closed again.
      std::ranges::for_each(sweeps, [&](PoolSweep& sweep) { sweep.recheck(time); });
      if (std::optional<Choices> choices =
              maySuffice(sweeps, effort, time) ? chooseAt(sweeps, effort, time) : std::nullopt) {
        plan.start = time;
        plan.choices = *std::move(choices);
        break;
      }
    }
    Time next = kNever;
    for (const PoolSweep& sweep : sweeps) {
      next = std::min(next, sweep.nextEvent(time));
    }
    time = next;
  }
  plan.work = effort.work;
  return plan;
}

}  // namespace berth::sched
