#include "daemons/scheduler/state.hpp"

namespace berth::sched {
namespace {

void noteGain(State& state) {
  state.hasGained = true;
  ++state.version;
}

// And those that found no time.
void dropPlans(State& state, const std::vector<const Booking*>& bookings) {
  const std::set<const Booking*> stale(bookings.begin(), bookings.end());
  state.plans.dropIf([&](const Plan& plan) { return stale.contains(&plan) || plan.start == kNever; });
}

// Who may use which nodes has changed.
void startOver(State& state) {
  state.queue.refileAll();
  state.mayUnstick = true;
  state.nextAlarm = state.now;
  noteGain(state);
}

}  // namespace

const State::Extent& State::extentOf(size_t partition) {
  Extent& extent = extents[partition];
  if (extent.version != machine.version()) {
    extent = {.version = machine.version()};
    for (const Pool& pool : machine.pools()) {
      if (std::ranges::binary_search(pool.traits->partitions, partition)) {
        extent.pools.push_back(&pool);
        extent.cpus += pool.open.size() * static_cast<uint64_t>(pool.size.cpus);
      }
    }
  }
  return extent;
}

Claimant State::claimant(const Request& request, size_t partition, Payer& payer, Time since) {
  return {request,
          config.partitions[partition],
          payer,
          accounts.fairShareOf(payer, now),
          since,
          request.shape.cpuCount(),
          config.settings.overdueAfter > 0 ? extentOf(partition).cpus : 0};
}

Scheduler::Scheduler(const Config& config, Time now) : state_(new State{config, now}) { state_->tenancy.recast(); }

Scheduler::~Scheduler() = default;

void Scheduler::setTime(Time now) { state_->version += std::exchange(state_->now, now) != now ? 1 : 0; }

bool Scheduler::run(Actor& actor, int64_t& budget) {
  State& state = *state_;
  state.tenancy.catchUp();
  while (const std::optional<JobId> job = state.tenancy.nextToResume()) {
    actor.resume(*job);
  }
  state.hasGained = state.hasGained || nextAlarm() <= state.now;
  if (state.nextAlarm <= state.now) {
    state.mayUnstick = true;
    state.nextAlarm = kNever;
    for (const auto& [name, reserved] : state.reservations) {
      state.nextAlarm = std::min(state.nextAlarm, reserved.nextChange(state.now));
    }
  }
  state.queue.sweep();
  state.accounts.prune(state.now);
  state.mayUnstick = state.mayUnstick && !state.queue.unstick(budget);
  if (state.mayUnstick) {
    return true;
  }
  if (state.queue.isRefiling()) {
    // With half of the budget, so that jobs go on starting.
    int64_t spare = budget / 2;
    budget -= spare;
    state.queue.refresh(spare);
    budget += spare;
    state.hasGained = true;
  }
  state.hasGained = state.queue.openGates() || state.hasGained;
  if (state.hasGained || !state.queue.touched.empty()) {
    state.queue.refresh(budget);
    ++state.version;
    runPass(state, actor, budget);
    state.queue.sweep();
    state.nextDue = kNever;
    for (const auto& [job, plan] : state.plans.byJob) {
      state.nextDue = plan.purpose == Plan::Purpose::kPriority && plan.start > state.now
                          ? std::min(state.nextDue, plan.start)
                          : state.nextDue;
    }
  }
  return state.hasGained || !state.queue.touched.empty() || !state.accounts.stirred.empty() || state.queue.isRefiling();
}

Time Scheduler::nextAlarm() const { return std::min(state_->nextAlarm, state_->nextDue); }

std::optional<size_t> Scheduler::findHost(std::string_view name) const {
  const HostId host = state_->machine.hostNamed(name);
  return host == kNoHost ? std::nullopt : std::optional<size_t>(host);
}

const Resources& Scheduler::usedOn(size_t host) const { return state_->machine[static_cast<HostId>(host)].used; }

bool Scheduler::hasEndingJob(size_t host) const {
  return std::ranges::any_of(state_->machine[static_cast<HostId>(host)].tenants,
                             [](const Tenant& tenant) { return tenant.job->state != JobState::kRunning; });
}

const Reservation* Scheduler::reservationOn(size_t host) const {
  const Reservation* found = nullptr;
  for (const Reserved* reserved : state_->machine[static_cast<HostId>(host)].pool->calendar) {
    const bool isOn = reserved->occurrenceAfter(state_->now).begin <= state_->now;
    found = isOn && (found == nullptr || (*reserved)->isMaintenance) ? &**reserved : found;
  }
  return found;
}

Time Scheduler::freeFrom(size_t host) const {
  const std::vector<Tenant>& tenants = state_->machine[static_cast<HostId>(host)].tenants;
  return tenants.empty() ? 0 : std::ranges::max(tenants, {}, &Tenant::end).end;
}

void Scheduler::setHost(size_t host, Service service, const Hardware& hardware) {
  State& state = *state_;
  const auto id = static_cast<HostId>(host);
  const Host& before = state.machine[id];
  const bool isSame = before.pool->hardware == hardware;
  if (isSame && before.service == service) {
    return;
  }
  dropPlans(state, isSame && service == Service::kOpen ? std::vector<const Booking*>() : before.timeline.bookings());
  state.machine.setHost(id, service, hardware);
  state.freed += service == Service::kOpen ? 1 : 0;
  reconsider();
}

void Scheduler::reconsider() {
  state_->mayUnstick = true;
  noteGain(*state_);
}

void Scheduler::reserve(const Reservation& reservation, const std::vector<size_t>& hosts) {
  unreserve(reservation.name);
  const Reserved& reserved =
      state_->reservations.try_emplace(reservation.name, reservation, std::vector<HostId>(hosts.begin(), hosts.end()))
          .first->second;
  state_->machine.reserve(reserved, true);
  state_->plans.dropIf([&](const Plan& plan) {
    return plan.start == kNever || std::ranges::any_of(plan.choices, [&](const Choice& choice) {
             return std::ranges::count(state_->machine[choice.host].pool->calendar, &reserved) > 0;
           });
  });
}

void Scheduler::unreserve(const std::string& name) {
  startOver(*state_);
  if (const auto found = state_->reservations.find(name); found != state_->reservations.end()) {
    state_->machine.reserve(found->second, false);
    state_->reservations.erase(found);
  }
}

const Parties& Scheduler::parties() const { return state_->accounts.parties(); }

const Party& Scheduler::party(PartyKind kind, const std::string& name) const {
  return state_->accounts.member(kind, name).party;
}

bool Scheduler::hasJobs(PartyKind kind, const std::string& name) const { return state_->accounts.hasJobs(kind, name); }

void Scheduler::setParties(Parties parties) {
  startOver(*state_);
  state_->accounts.setParties(std::move(parties));
  state_->tenancy.recast();
}

void Scheduler::countSubmitted(const Request& request, int64_t tasks) {
  state_->accounts.use(state_->accounts.payerOf(request), {tasks}, 1);
}

void Scheduler::enqueue(const Job& job) {
  state_->queue.add(job);
  ++state_->version;
}

void Scheduler::dequeue(const Job& job) {
  if (state_->queue.remove(job)) {
    state_->hasGained = state_->plans.dropAll(job.id) || state_->hasGained;
    ++state_->version;
  }
}

void Scheduler::occupy(const Job& job) { state_->tenancy.occupy(job); }

void Scheduler::vacate(const Job& job, size_t host) {
  state_->tenancy.vacate(job, static_cast<HostId>(host));
  noteGain(*state_);
}

void Scheduler::finish(const Job& job) {
  state_->tenancy.finish(job);
  noteGain(*state_);
}

void Scheduler::update(const Job& job) {
  state_->tenancy.update(job);
  noteGain(*state_);
}

void Scheduler::noteEnding(const Job& job) {
  state_->tenancy.noteEnding(job);
  noteGain(*state_);
}

bool Scheduler::restoreUsage(const UsageRecord& record) { return state_->accounts.restore(record, state_->now); }

std::vector<UsageRecord> Scheduler::takeUnsavedUsage() { return state_->accounts.takeUnsaved(state_->now); }

std::vector<Standing> Scheduler::standings() const {
  Accounts& accounts = state_->accounts;
  const Time now = state_->now;
  const double delivered = accounts.all().decayed(now);
  std::vector<Standing> standings;
  for (const auto& [kind, member] : accounts.present(now)) {
    if (const double usage = member->ledger.decayed(now);
        !member->party.name.empty() && member->party.name != kDefaultParty) {
      standings.push_back({kind, member->party, member->ledger.parts(now), usage, delivered > 0 ? usage / delivered : 0,
                           accounts.fairShareOf(kind, *member, now)});
    }
  }
  std::ranges::sort(standings, {},
                    [](const Standing& standing) { return std::tie(standing.kind, standing.party.name); });
  return standings;
}

std::vector<int64_t> Scheduler::freeLicenses() const {
  std::vector<int64_t> counts(state_->licenses.size());
  std::ranges::transform(state_->licenses, counts.begin(),
                         [](const License& license) { return license.timeline.free().cpus; });
  return counts;
}

}  // namespace berth::sched
