#include "daemons/scheduler/machine/machine.hpp"

#include "daemons/model/host_list.hpp"

namespace berth::sched {

namespace {

constexpr Time kPeriod = 64;
static_assert(kNever % kPeriod == 0);

}  // namespace

std::optional<Need> Pool::needFor(const Placer& placer, const Load& load) const {
  const std::optional<Amount> amount = placer.amountFor(idleOffer(), load);
  if (!amount) {
    return std::nullopt;
  }
  // A whole node comes with whatever else is free on it, and a suspended job may keep some of that.
  return placer.shape().isExclusive ? Need{amount->cpus} : Need{amount->cpus, amount->memory, amount->gpus(total)};
}

Machine::Machine(const Config& config, std::vector<License>& licenses)
    : hosts_(config.nodes.size()), placeInPeriod_(size()) {
  std::vector<Traits> traits;
  traits.reserve(size());
  byName_.reserve(size());
  for (const NodeConfig& node : config.nodes) {
    byName_[node.name] = static_cast<HostId>(traits.size());
    traits.push_back({node.features, node.weight});
  }
  for (size_t partition = 0; partition < config.partitions.size(); ++partition) {
    for (const std::string& name : expandHosts(config.partitions[partition].nodes)) {
      traits[hostNamed(name)].partitions.push_back(partition);
    }
  }
  for (License& license : licenses) {
    for (const std::string& name : expandHosts(license.config->nodes)) {
      traits[hostNamed(name)].licenses.push_back(&license);
    }
  }
  for (HostId id = 0; id < size(); ++id) {
    hosts_[id].pool = &poolFor(&*traits_.insert(std::move(traits[id])).first, {}, {});
    hosts_[id].pool->closed.insert(hosts_[id].pool->closed.end(), id);
  }
}

HostId Machine::hostNamed(std::string_view name) const {
  const auto found = byName_.find(name);
  return found == byName_.end() ? kNoHost : found->second;
}

Pool* Machine::findPool(const Traits* traits, const Hardware& hardware, const Calendar& calendar) {
  for (auto [entry, end] = poolsByTraits_.equal_range(traits); entry != end; ++entry) {
    if (entry->second->hardware == hardware && entry->second->calendar == calendar) {
      return &*entry->second;
    }
  }
  return nullptr;
}

Pool& Machine::poolFor(const Traits* traits, const Hardware& hardware, const Calendar& calendar) {
  if (Pool* pool = findPool(traits, hardware, calendar)) {
    return *pool;
  }
  const Resources total = Resources::numbered(hardware.memory == 0 ? 0 : hardware.cpus, hardware.memory, hardware.gres);
  pools_.push_back({traits, hardware, calendar, total, Amount::of(total, total)});
  poolsByTraits_.emplace(traits, std::prev(pools_.end()));
  return pools_.back();
}

void Machine::regroup(HostId id, Pool& pool, Service service) {
  Host& host = hosts_[id];
  Pool& old = *host.pool;
  const auto members = [&]() -> std::set<HostId>& {
    return host.service == Service::kClosed ? host.pool->closed : host.pool->open;
  };
  version_ += &pool != &old || (host.service == Service::kClosed) != (service == Service::kClosed) ? 1 : 0;
  auto member = members().extract(id);
  host.service = Service::kClosed;
  index(id);
  std::ranges::for_each(host.tenants, [&](const Tenant& tenant) { listTenant(id, tenant, false); });
  host.pool = &pool;
  host.service = service;
  members().insert(members().end(), std::move(member));
  std::ranges::for_each(host.tenants, [&](const Tenant& tenant) { listTenant(id, tenant, true); });
  if (pool.total != old.total) {
    host.timeline = Timeline();
    recount(id);
  }
  index(id);
  if (old.open.empty() && old.closed.empty()) {
    auto entry = poolsByTraits_.lower_bound(old.traits);
    while (&*entry->second != &old) {
      ++entry;
    }
    pools_.erase(poolsByTraits_.extract(entry).mapped());
  }
}

void Machine::setHost(HostId id, Service service, const Hardware& hardware) {
  Pool& pool = *hosts_[id].pool;
  regroup(id, pool.hardware == hardware ? pool : poolFor(pool.traits, hardware, pool.calendar), service);
}

void Machine::reserve(const Reserved& reserved, bool isOn) {
  std::map<Pool*, std::vector<HostId>> byPool;
  for (const HostId id : reserved.hosts()) {
    byPool[hosts_[id].pool].push_back(id);
  }
  for (const auto& [pool, ids] : byPool) {
    Calendar calendar = pool->calendar;
    if (isOn) {
      calendar.push_back(&reserved);
    } else {
      std::erase(calendar, &reserved);
    }
    // A pool that is wholly in it can stay as it is, unless it would be the twin of another.
    const Pool* other = findPool(pool->traits, pool->hardware, calendar);
    if (other == nullptr && ids.size() == pool->open.size() + pool->closed.size()) {
      pool->calendar = calendar;
      continue;
    }
    Pool& target = poolFor(pool->traits, pool->hardware, calendar);
    std::ranges::for_each(ids, [&](HostId id) { regroup(id, target, hosts_[id].service); });
  }
  ++version_;
}

void Machine::index(HostId id) {
  Host& host = hosts_[id];
  Pool& pool = *host.pool;
  const Timeline& timeline = host.timeline;
  std::array<Shelves::Place, 2> places;
  const auto placeFor = [&](const Amount& room, bool isBesideBooking) {
    const Booking* booking = timeline.isBooked() ? timeline.bookings().front() : nullptr;
    return room.cpus > 0 ? Shelves::Place{{booking, isBesideBooking, room.gpus(pool.total)}, room.cpus, room.memory}
                         : Shelves::Place();
  };
  if (host.service == Service::kOpen && timeline.free().cpus > 0) {
    places[0] = placeFor(timeline.free(), false);
    places[1] = timeline.isBooked() ? placeFor(timeline.roomBesideFirstBooking(), true) : Shelves::Place();
  }
  pool.freeCpus += places[0].cpus - host.places[0].cpus;
  pool.shelves.move(id, host.places[0], places[0]);
  pool.shelves.move(id, host.places[1], places[1]);
  host.places = places;

  const Time firstEnd = host.service == Service::kClosed ? kNever : timeline.firstEnd();
  const Time period = firstEnd - (firstEnd % kPeriod);
  const Time before = std::exchange(host.period, period);
  if (before != period && before != kNever) {
    const auto entry = pool.byFirstEnd.find(before);
    std::vector<HostId>& ids = entry->second;
    placeInPeriod_[ids[placeInPeriod_[id]] = ids.back()] = placeInPeriod_[id];
    if (ids.pop_back(); ids.empty()) {
      pool.byFirstEnd.erase(entry);
    }
  }
  if (before != period && period != kNever) {
    std::vector<HostId>& ids = pool.byFirstEnd[period];
    placeInPeriod_[id] = static_cast<uint32_t>(ids.size());
    ids.push_back(id);
  }
}

void Machine::listTenant(HostId id, const Tenant& tenant, bool isListed) {
  if (tenant.caste == nullptr) {
    return;
  }
  auto& yielding = hosts_[id].pool->yielding;
  const auto entry = yielding.try_emplace(tenant.isLeaving ? nullptr : tenant.caste).first;
  const std::tuple key(tenant.job->run->start, tenant.job->id, id);
  entry->second.cpus += (isListed ? 1 : -1) * static_cast<int64_t>(tenant.resources->cpus.size());
  if (isListed) {
    entry->second.tenants.insert(key);
  } else if (entry->second.tenants.erase(key); entry->second.tenants.empty()) {
    yielding.erase(entry);
  }
}

// A CPU that several tenants have is free once the last of them has ended.
std::pair<Timeline, IndexSet> Machine::imagine(HostId id, const std::function<Keeps(const Tenant&)>& keeps) const {
  const Host& host = hosts_[id];
  std::pair result(host.timeline.emptied(host.pool->size), IndexSet());
  auto& [timeline, cpus] = result;
  std::vector<Tenant> tenants = host.tenants;
  std::ranges::stable_sort(tenants, std::greater(), &Tenant::end);
  for (const Tenant& tenant : tenants) {
    if (const Keeps kept = keeps(tenant); kept != Keeps::kNothing) {
      Amount amount = Amount::of(*tenant.resources, host.pool->total);
      const uint64_t before = cpus.size();
      cpus = kept == Keeps::kAll ? cpus | tenant.resources->cpus : cpus;
      amount.cpus = static_cast<int64_t>(cpus.size() - before);
      timeline.hold(tenant.job->id, tenant.end, std::move(amount));
    }
  }
  return result;
}

void Machine::recount(HostId id) {
  Host& host = hosts_[id];
  host.timeline = imagine(id, [](const Tenant&) { return Keeps::kAll; }).first;
  host.used = {};
  uint64_t cpus = 0;
  for (const Tenant& tenant : host.tenants) {
    host.used.add(*tenant.resources);
    cpus += tenant.resources->cpus.size();
  }
  host.isShared = cpus > host.used.cpus.size();
}

void Machine::moveIn(HostId id, const Tenant& tenant) {
  Host& host = hosts_[id];
  const uint64_t cpusIfApart = host.used.cpus.size() + tenant.resources->cpus.size();
  host.tenants.push_back(tenant);
  host.used.add(*tenant.resources);
  if (host.isShared || host.used.cpus.size() < cpusIfApart) {
    recount(id);
  } else {
    host.timeline.hold(tenant.job->id, tenant.end, Amount::of(*tenant.resources, host.pool->total));
  }
  listTenant(id, tenant, true);
  index(id);
}

void Machine::moveOut(HostId id, JobId job) {
  Host& host = hosts_[id];
  const auto found = std::ranges::find(host.tenants, job, &Tenant::id);
  const Tenant tenant = std::exchange(*found, host.tenants.back());
  host.tenants.pop_back();
  if (host.isShared) {
    recount(id);
  } else {
    host.used.remove(*tenant.resources);
    host.timeline.release(job, tenant.end);
  }
  listTenant(id, tenant, false);
  index(id);
}

void Machine::book(HostId id, const Booking& booking, const Amount& amount, bool isTentative) {
  hosts_[id].timeline.book(booking, amount);
  if (!isTentative) {
    index(id);
  }
}

void Machine::unbook(HostId id, const Booking& booking, bool isTentative) {
  hosts_[id].timeline.unbook(booking);
  if (!isTentative) {
    index(id);
  }
}

}  // namespace berth::sched
