#include "daemons/scheduler/tenancy.hpp"

#include "daemons/scheduler/state.hpp"

namespace berth::sched {
namespace {

int64_t tierOf(const Caste* caste) { return caste != nullptr ? caste->tier() : INT64_MAX; }

// A job with no limit, or one that is suspended, is expected to end after all others, and yet before any that starts
// later. So those cannot keep a waiting job out for ever.
Time endOf(const Job& job) {
  const Run& run = *job.run;
  if (job.state != JobState::kRunning) {
    return job.ended;
  }
  const Seconds limit = job.isSuspended() ? kUnlimited : job.request->timeLimit;
  const Time end = run.start + static_cast<Time>(limit == kUnlimited ? kDurationLimit
                                                                     : std::min(limit + run.pausedFor, kDurationLimit));
  return run.isEvicted() ? std::min(end, run.preemption->time) : end;
}

}  // namespace

bool yieldsToTiers(const PartitionConfig& partition, const Settings& settings) {
  return partition.preemptMode > PreemptMode::kOff &&
         (settings.preemptType == PreemptType::kAny || settings.preemptType == PreemptType::kByPartition);
}

int64_t Caste::tier() const { return tierOf(*partition, qos->level); }

bool Tenancy::hasPreyBelow(const PartitionConfig& partition) const {
  return std::ranges::any_of(state_.config.partitions, [&](const PartitionConfig& other) {
    return other.tier < partition.tier && yieldsToTiers(other, state_.config.settings);
  });
}

const Caste* Tenancy::casteOf(const Running& running) {
  const auto& partitions = state_.config.partitions;
  const auto partition = std::ranges::find(partitions, running.job->run->partition, &PartitionConfig::name);
  const Member* qos = running.payer->members.back();
  if (partition == partitions.end() ||
      (!yieldsToTiers(*partition, state_.config.settings) && !preyQos_.contains(qos->party.name))) {
    return nullptr;
  }
  return &castes_.try_emplace({partition->name, qos->party.name}, Caste{&*partition, qos}).first->second;
}

void Tenancy::recast() {
  std::set<std::string> prey;
  for (const auto& [key, written] : state_.accounts.parties().entries()) {
    if (key.first == PartyKind::kQos) {
      const Words& names = state_.accounts.member(key.first, key.second).party.preempts;
      prey.insert(names.begin(), names.end());
    }
  }
  if (std::exchange(preyQos_, prey) == prey) {
    return;
  }
  for (auto& [id, running] : running_) {
    if (running.caste != casteOf(running)) {
      update(*running.job);
    }
  }
}

void Tenancy::moveIn(Running& running) {
  const Job& job = *running.job;
  running.caste = casteOf(running);
  running.end = endOf(job);
  const bool isLeaving = job.state != JobState::kRunning || job.run->isEvicted();
  for (const Share& share : job.run->shares) {
    if (const HostId host = share.isReleased ? kNoHost : state_.machine.hostNamed(share.node); host != kNoHost) {
      state_.machine.moveIn(host, {job.id, &job, &share.resources, running.end, running.caste, isLeaving});
      state_.plans.check(state_.machine[host].timeline, false);
    }
  }
  for (const Seats& seats : running.seats) {
    seats.license->timeline.hold(job.id, running.end, {seats.count});
    state_.plans.check(seats.license->timeline, false);
  }
  charge(running, !job.isSuspended(), job.run->suspendedAt);
  if (job.isSuspended()) {
    toResume_.emplace(-tierOf(running.caste), job.id);
  }
}

void Tenancy::charge(Running& running, bool isCharged, Time until) {
  const Run& run = *running.job->run;
  if (isCharged && running.chargedSince == 0) {
    running.chargedSince = std::max(run.start, run.resumedAt);
    state_.accounts.startCharging(*running.payer, running.chargedSince, running.usage[kCpus], state_.now);
  } else if (!isCharged && running.chargedSince != 0) {
    state_.accounts.stopCharging(*running.payer, {std::exchange(running.chargedSince, 0), until}, running.usage[kCpus],
                                 state_.now);
  }
}

void Tenancy::occupy(const Job& job) {
  Running& running = running_[job.id] = {&job, &state_.accounts.payerOf(*job.request)};
  running.usage[kJobs] = 1;
  std::vector<const Pool*> pools;
  for (const Share& share : job.run->shares) {
    running.usage[kCpus] += static_cast<int64_t>(share.resources.cpus.size());
    running.usage[kGpus] += static_cast<int64_t>(share.resources.gpus().size());
    if (const HostId host = job.request->licenses.empty() ? kNoHost : state_.machine.hostNamed(share.node);
        host != kNoHost) {
      pools.push_back(state_.machine[host].pool);
    }
  }
  // It still has its units if an instance has been made smaller than that.
  std::vector<LicenseWish> wishes = wishesFor(job.request->licenses, state_.licenses);
  std::ranges::for_each(wishes, [](LicenseWish& wish) { wish.count = 0; });
  running.seats = seatsOn(wishes, pools);
  for (Seats& seats : running.seats) {
    seats.count =
        static_cast<int64_t>(std::ranges::find(job.request->licenses, seats.license->config->name, &Gres::name)->count);
  }
  state_.accounts.use(*running.payer, running.usage, 1);
  moveIn(running);
}

void Tenancy::vacate(const Job& job, HostId host) {
  if (state_.machine[host].isShared) {
    for (const Tenant& tenant : state_.machine[host].tenants) {
      toResume_.emplace(-tierOf(tenant.caste), tenant.id);
    }
  }
  state_.machine.moveOut(host, job.id);
  ++state_.freed;
}

void Tenancy::finish(const Job& job) {
  const auto entry = running_.find(job.id);
  Running& running = entry->second;
  for (const Seats& seats : running.seats) {
    seats.license->timeline.release(job.id, running.end);
  }
  charge(running, false, std::min(job.ended, state_.now));
  if (job.request->timeLimit != kUnlimited && !job.run->willRequeue) {
    running.payer->notePace(job.elapsed(state_.now), job.request->timeLimit);
  }
  state_.accounts.use(*running.payer, running.usage, -1);
  running_.erase(entry);
}

void Tenancy::update(const Job& job) {
  Running& running = running_.at(job.id);
  for (const Share& share : job.run->shares) {
    if (const HostId host = share.isReleased ? kNoHost : state_.machine.hostNamed(share.node); host != kNoHost) {
      vacate(job, host);
    }
  }
  for (const Seats& seats : running.seats) {
    seats.license->timeline.release(job.id, running.end);
  }
  moveIn(running);
}

void Tenancy::catchUp() {
  for (const JobId id : std::exchange(ending_, {})) {
    if (const auto found = running_.find(id); found != running_.end()) {
      update(*found->second.job);
    }
  }
}

bool Tenancy::mayResume(const Running& running) const {
  const Job& job = *running.job;
  const auto isClear = [&](const Share& share) {
    return std::ranges::none_of(state_.machine[state_.machine.hostNamed(share.node)].tenants, [&](const Tenant& other) {
      return (!other.job->isSuspended() || tierOf(other.caste) > tierOf(running.caste)) &&
             !(other.resources->cpus & share.resources.cpus).empty();
    });
  };
  return job.state == JobState::kRunning && job.isSuspended() && !job.run->awaitsAdmin && !job.run->isEvicted() &&
         std::ranges::all_of(job.run->shares, isClear);
}

std::optional<JobId> Tenancy::nextToResume() {
  while (!toResume_.empty()) {
    const auto found = running_.find(toResume_.extract(toResume_.begin()).value().second);
    if (found != running_.end() && mayResume(found->second)) {
      return found->first;
    }
  }
  return std::nullopt;
}

}  // namespace berth::sched
