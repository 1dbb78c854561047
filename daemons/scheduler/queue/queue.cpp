#include "daemons/scheduler/queue/queue.hpp"

#include "common/text.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/scheduler/state.hpp"

namespace berth::sched {
namespace {

constexpr size_t kRankedEachSecond = 1000;
constexpr double kSmallChange = 0.5;
constexpr Time kLongestRound = 300;
constexpr size_t kRankedAtOnce = 5000;
constexpr size_t kLetGoAtOnce = 256;
constexpr int64_t kCostOfRefiling = 4;

Access accessOf(const Request& request, const State& state) {
  Access access{request.reservation};
  for (const auto& [name, reserved] : state.reservations) {
    if (reserved->isMagnetic && reserved->lists(request)) {
      access.magnets.push_back(name);
    }
    // Its lists may have changed since the submission. No reservation has this name.
    access.named = name == request.reservation && !reserved->admits(request) ? "?" : access.named;
  }
  return access;
}

// The name of a host that is split keeps a job off all of its vnodes, or on the first.
void nameVnodes(Shape& shape, const Config& config) {
  std::vector<size_t> excluded;
  std::vector<size_t> required;
  bool lacksNode = false;
  for (const std::string& name : expandHosts(shape.excludedNodes)) {
    excluded.append_range(config.nodesFor(name));
  }
  for (const std::string& name : expandHosts(shape.requiredNodes)) {
    const std::vector<size_t> parts = config.nodesFor(name);
    lacksNode = lacksNode || parts.empty();
    required.push_back(parts.empty() ? 0 : parts[0]);
  }
  shape.excludedNodes = config.listOf(std::move(excluded));
  shape.requiredNodes = lacksNode ? shape.requiredNodes : config.listOf(std::move(required));
}

}  // namespace

Demand Queue::makeDemand(const Request& request, size_t partition) const {
  const PartitionConfig& config = state_.config.partitions[partition];
  Shape shape = request.shape;
  shape.isExclusive = shape.isExclusive || !config.machine.empty();
  nameVnodes(shape, state_.config);
  if (config.maxNodes > 0) {
    shape.maxNodes = shape.maxNodes == 0 ? config.maxNodes : std::min(shape.maxNodes, config.maxNodes);
  }
  shape.minNodes = config.minNodes > 1 ? std::max(shape.minNodes, config.minNodes) : shape.minNodes;
  const auto cpus = static_cast<int64_t>(shape.cpuCount());
  const uint64_t tasks = std::max<uint64_t>(shape.tasks == 0 && !shape.overcommits ? shape.tasksPerNode : 1, 1);
  const auto cpusOnOneNode = static_cast<int64_t>(tasks * std::max<uint64_t>(shape.cpusPerTask, 1));
  const Member& qos = state_.accounts.member(PartyKind::kQos, request.qosName());
  Demand demand{
      partition,
      {cpus, cpusOnOneNode, {}, qos.level > 0 || state_.tenancy.hasPreyBelow(config)},
      tierOf(config, qos.level),
      qos.level > 0 ? &qos.party : nullptr,
      Placer(std::move(shape), Spread::kJob, [&](const std::string& name) { return state_.machine.hostNamed(name); }),
      wishesFor(request.licenses, state_.licenses),
      accessOf(request, state_)};
  for (const LicenseWish& wish : demand.licenses) {
    if (wish.instances.size() == 1 && state_.config.settings.checksLicensesFirst) {
      demand.footprint.seats = {wish.instances[0], wish.count};
    }
  }
  return demand;
}

Demand& Queue::demandFor(const Request& request, size_t partition) {
  const int64_t level = state_.accounts.member(PartyKind::kQos, request.qosName()).level;
  const Access access = accessOf(request, state_);
  std::string key = encode(Request{.partitions = std::to_string(partition),
                                   .account = join(access.magnets, ","),
                                   .shape = request.shape,
                                   .nice = static_cast<int32_t>(level),
                                   .qos = level > 0 ? request.qosName() : "",
                                   .reservation = access.named,
                                   .licenses = request.licenses});
  auto found = demands_.find(key);
  if (found == demands_.end()) {
    found = demands_.emplace(std::move(key), makeDemand(request, partition)).first;
    found->second.key = &found->first;
  }
  ++found->second.kinds;
  return found->second;
}

void Queue::leave(Demand& demand) {
  if (--demand.kinds == 0) {
    touched.erase(&demand);
    stuckDemands_.erase(&demand);
    demands_.erase(demands_.find(*demand.key));
  }
}

Kind& Queue::kindFor(const Interned<Request>& request, size_t partition) {
  for (auto [entry, end] = byRequest_.equal_range(&*request); entry != end; ++entry) {
    if (entry->second->demand->partition == partition) {
      return *entry->second;
    }
  }
  kinds_.push_back({request, &demandFor(*request, partition), &state_.accounts.payerOf(*request), lengthOf(*request)});
  byRequest_.emplace(&*request, std::prev(kinds_.end()));
  return kinds_.back();
}

std::vector<const Kind*> Queue::kindsOf(const Job& job) const {
  std::vector<const Kind*> kinds;
  for (auto [entry, end] = byRequest_.equal_range(&*job.request); entry != end; ++entry) {
    kinds.push_back(&*entry->second);
  }
  std::ranges::sort(kinds, {}, [](const Kind* kind) { return kind->demand->partition; });
  return kinds;
}

Rank Queue::rankOf(const Kind& kind, const Waiting& job) const {
  const Claimant claimant = state_.claimant(*kind.request, kind.demand->partition, *kind.payer, job.since);
  return {kind.demand->tier, keyOf(claimant, state_.config.settings, state_.now), job.job};
}

std::optional<Slot> Queue::find(Slot slot) const {
  auto job = slot.kind->jobs.lower_bound(slot.waiting);
  const bool isThere = job != slot.kind->jobs.end() && job->job == slot.waiting.job;
  if (isThere && slot.task < job->tasks) {
    return slot;
  }
  job = isThere ? std::next(job) : job;
  return job == slot.kind->jobs.end() ? std::nullopt
                                      : std::optional(Slot{slot.kind, *job, 0, rankOf(*slot.kind, *job)});
}

void Queue::relist(Demand& demand) {
  const Kind* first = demand.first = demand.isStuck ? nullptr : demand.ranking.first();
  const std::optional<Rank> rank = first != nullptr ? std::optional(first->rank) : std::nullopt;
  if (rank == demand.rank) {
    return;
  }
  Line& line = lines_[demand.partition];
  if (demand.rank) {
    line.erase(*demand.rank);
  }
  if (rank) {
    line.emplace(*rank, Entry{&demand, demand.footprint});
  }
  demand.rank = rank;
}

void Queue::takeOut(Kind& kind) {
  if (kind.jobs.empty()) {
    return;
  }
  if (kind.place == Kind::Place::kRanked) {
    kind.demand->ranking.erase(kind.rank);
  } else if (kind.place == Kind::Place::kAtGate) {
    kind.lineAtGate->erase(kind.entryAtGate);
  } else if (kind.place == Kind::Place::kStuck) {
    stuckKinds_.erase(&kind);
  }
}

void Queue::putIn(Kind& kind) {
  if (kind.jobs.empty()) {
    kind.place = kind.place == Kind::Place::kAside ? kind.place : Kind::Place::kRanked;
    kind.gate = nullptr;
  } else if (kind.place == Kind::Place::kRanked) {
    kind.demand->ranking.insert(kind.rank, kind.length, kind);
  } else if (kind.place == Kind::Place::kAtGate) {
    kind.entryAtGate = kind.lineAtGate->emplace(kind.rank, std::pair(&kind, kind.needAtGate));
  } else if (kind.place == Kind::Place::kStuck) {
    stuckKinds_.insert(&kind);
  }
  relist(*kind.demand);
}

template <typename Change>
void Queue::change(Kind& kind, Change change) {
  takeOut(kind);
  change();
  if (!kind.jobs.empty()) {
    kind.rank = rankOf(kind, *kind.jobs.begin());
  }
  putIn(kind);
}

void Queue::move(Kind& kind, Kind::Place place, Gate* gate, int64_t need) {
  takeOut(kind);
  kind.place = place;
  kind.gate = gate;
  kind.needAtGate = need;
  if (gate != nullptr) {
    kind.lineAtGate = gate->keepsWaiting(need, kind.rank) ? &gate->waiting : &gate->displaced;
  }
  putIn(kind);
}

void Queue::add(const Job& job) {
  const bool isThrottled = job.array && job.array->throttle > 0;
  const Waiting waiting{job.eligible(), job.id,
                        isThrottled ? std::min<uint64_t>(job.array->throttle, job.taskCount()) : job.taskCount()};
  state_.forEachPartition(*job.request, [&](size_t partition) {
    Kind& kind = kindFor(job.request, partition);
    if (kind.jobs.empty() || waiting < *kind.jobs.begin()) {
      change(kind, [&] { kind.jobs.insert(waiting); });
    } else {
      kind.jobs.insert(kind.jobs.end(), waiting)->tasks = waiting.tasks;
    }
    touched.insert(kind.demand);
  });
}

bool Queue::remove(const Job& job) {
  bool wasThere = false;
  for (auto [entry, end] = byRequest_.equal_range(&*job.request); entry != end; ++entry) {
    Kind& kind = *entry->second;
    const bool isFirst = !kind.jobs.empty() && kind.rank.job == job.id;
    const auto found = isFirst ? kind.jobs.begin() : kind.jobs.find({job.eligible(), job.id});
    if (found == kind.jobs.end()) {
      continue;
    }
    wasThere = true;
    state_.accounts.stir(*kind.payer);
    if (!isFirst) {
      kind.jobs.erase(found);
      continue;
    }
    change(kind, [&] { kind.jobs.erase(found); });
    if (kind.jobs.empty()) {
      emptied_.push_back(&*job.request);
    }
  }
  return wasThere;
}

void Queue::sweep() {
  for (const Request* request : std::exchange(emptied_, {})) {
    for (auto [entry, end] = byRequest_.equal_range(request); entry != end;) {
      if (const auto kind = entry->second; kind->jobs.empty()) {
        entry = byRequest_.erase(entry);
        leave(*kind->demand);
        kinds_.erase(kind);
      } else {
        ++entry;
      }
    }
  }
}

void Queue::markStuck(Demand& demand) {
  demand.isStuck = true;
  stuckDemands_.insert(&demand);
  relist(demand);
}

bool Queue::unstick(int64_t& budget) {
  for (Demand* demand : std::exchange(stuckDemands_, {})) {
    demand->isStuck = false;
    relist(*demand);
  }
  for (; !stuckKinds_.empty() && budget > 0; --budget) {
    move(**stuckKinds_.begin(), Kind::Place::kRanked);
  }
  return stuckKinds_.empty();
}

bool Queue::openGates() {
  bool hasOpened = false;
  std::erase_if(state_.accounts.stirred, [&](Gate* gate) {
    const auto hasRoom = [&] {
      return !gate->waiting.empty() && gate->used + gate->waiting.begin()->second.second <= gate->limit;
    };
    // refresh() gets to those that are further back.
    auto next = gate->displaced.begin();
    for (size_t count = 0; count < kLetGoAtOnce && next != gate->displaced.end(); ++count) {
      if (const auto [kind, need] = next++->second; gate->admits(need, {}, state_.now + kind->length)) {
        move(*kind, Kind::Place::kRanked);
        hasOpened = true;
      }
    }
    for (size_t count = 0; count < kLetGoAtOnce && hasRoom(); ++count) {
      move(*gate->waiting.begin()->second.first, Kind::Place::kRanked);
      hasOpened = true;
    }
    return !hasRoom();
  });
  return hasOpened;
}

void Queue::refresh(int64_t& budget) {
  const auto takeNext = [&]() -> Kind& {
    kinds_.splice(kinds_.end(), kinds_, kinds_.begin());
    return kinds_.back();
  };
  for (toRefile_ = std::min(toRefile_, kinds_.size()); toRefile_ > 0 && budget > 0; --toRefile_) {
    Kind& kind = takeNext();
    Demand& old = *kind.demand;
    change(kind, [&] {
      relist(old);
      kind.place = Kind::Place::kRanked;
      kind.gate = nullptr;
      kind.demand = &demandFor(*kind.request, old.partition);
    });
    leave(old);
    budget -= kCostOfRefiling;
  }
  const Time elapsed = std::min(std::abs(state_.now - std::exchange(refreshedAt_, state_.now)), kLongestRound);
  // In a long queue, the others' ranks are too old for a small change to matter.
  const bool isLong = kinds_.size() > kRankedEachSecond;
  const size_t due = isLong
                         ? std::min((kinds_.size() * static_cast<size_t>(elapsed) / kLongestRound) + 1, kRankedAtOnce)
                         : kinds_.size();
  for (size_t count = elapsed == 0 || isRefiling() ? 0 : std::min(due, kinds_.size()); count > 0; --count) {
    Kind& kind = takeNext();
    if (isLong && kind.gate != nullptr && kind.lineAtGate == &kind.gate->displaced) {
      move(kind, Kind::Place::kRanked);
      touched.insert(kind.demand);
    }
    if (const Rank rank = rankOf(kind, *kind.jobs.begin());
        std::abs(rank.key - kind.rank.key) > (isLong ? kSmallChange : 0)) {
      takeOut(kind);
      kind.rank = rank;
      putIn(kind);
      state_.accounts.stir(*kind.payer);
    }
  }
}

}  // namespace berth::sched
