#include "daemons/scheduler/policy/accounts.hpp"

#include <cmath>
#include <unordered_set>

namespace berth::sched {
namespace {

constexpr double kPaceMemory = 0.7;
constexpr size_t kFewToPrune = 10'000;
constexpr size_t kCharged = 3;  // of the kinds of party: all but the QOS

}  // namespace

bool Gate::admits(int64_t need, const View& view, Time end) const {
  int64_t sum = used + need;
  for (const auto& [booking, count] : promises) {
    sum += booking->isConfirmed && view.sees(*booking) && booking->window.begin < end ? count : 0;
  }
  return sum <= limit;
}

Gate* Payer::gateAgainst(const Usage& need, const Rank& rank, const View& view, Time end) const {
  Gate* found = nullptr;
  for (Gate* gate : binding) {
    const int64_t count = need.at(gate->measure);
    if (count > gate->limit) {
      return gate;
    }
    found = found == nullptr && count > 0 && (gate->keepsWaiting(count, rank) || !gate->admits(count, view, end))
                ? gate
                : found;
  }
  return found;
}

std::optional<Cap> Payer::capOnEachJob(Measure measure) const {
  std::optional<Cap> cap;
  for (size_t kind = party(PartyKind::kQos).exemptions.at(measure) ? kCharged : 0; kind < members.size(); ++kind) {
    const std::optional<uint64_t> most = members.at(kind)->party.eachJob.at(measure);
    if (most && (!cap || std::cmp_less(*most, cap->most))) {
      cap = {static_cast<PartyKind>(kind), static_cast<int64_t>(*most)};
    }
  }
  return cap;
}

void Accounts::resolve(PartyKind kind, const std::string& name, Member& member) const {
  member.party = parties_.resolve(kind, name);
  const bool preempts = !member.party.preempts.empty() &&
                        (settings_.preemptType == PreemptType::kAny || settings_.preemptType == PreemptType::kByQos);
  member.level = preempts ? static_cast<int64_t>(parties_.below(name).size()) : 0;
}

Member& Accounts::member(PartyKind kind, const std::string& name) {
  Members& members = members_.at(static_cast<size_t>(kind));
  auto found = members.find(name);
  if (found == members.end()) {
    found = members.emplace(name, Member{{}, Ledger(settings_)}).first;
    resolve(kind, name, found->second);
  }
  return found->second;
}

void Accounts::connect(Payer& payer) {
  payer.gates.clear();
  payer.binding.clear();
  payer.fairShareAt = 0;
  const auto add = [&](PartyKind kind, Measure measure, bool isForEachUser) {
    const Party& party = payer.party(kind);
    const std::optional<uint64_t> limit = (isForEachUser ? party.eachUser : party.total).at(measure);
    if (!limit) {
      return;
    }
    const auto user = isForEachUser ? std::optional(payer.party(PartyKind::kUser).name) : std::nullopt;
    Gate& gate = gates_.try_emplace({kind, party.name, measure, user}, Gate{kind, party.name, measure, isForEachUser})
                     .first->second;
    gate.limit = static_cast<int64_t>(*limit);
    gate.used += payer.used.at(measure);
    payer.gates.push_back(&gate);
    if (kind == PartyKind::kQos || !payer.party(PartyKind::kQos).exemptions.at(measure)) {
      payer.binding.push_back(&gate);
    }
  };
  for (size_t kind = 0; kind < kPartyKinds.size(); ++kind) {
    for (const Measure measure : kMeasures) {
      add(static_cast<PartyKind>(kind), measure, true);
      add(static_cast<PartyKind>(kind), measure, false);
    }
  }
}

void Accounts::setParties(Parties parties) {
  parties_ = std::move(parties);
  for (size_t kind = 0; kind < members_.size(); ++kind) {
    for (auto& [name, member] : members_.at(kind)) {
      resolve(static_cast<PartyKind>(kind), name, member);
    }
  }
  for (auto& [key, gate] : gates_) {
    gate.used = 0;
  }
  for (auto& [key, payer] : payers_) {
    connect(payer);
  }
}

Payer& Accounts::payerOf(const Request& request) {
  // Each job is asked about several times in a row.
  if (latest_ != nullptr && latest_->party(PartyKind::kUser).name == request.user.name &&
      latest_->party(PartyKind::kGroup).name == request.user.group &&
      latest_->party(PartyKind::kAccount).name == request.account &&
      latest_->party(PartyKind::kQos).name == (request.qos.empty() ? kNormalQos : request.qos)) {
    return *latest_;
  }
  key_.assign(request.user.name).append(1, '\n').append(request.user.group).append(1, '\n');
  key_.append(request.account).append(1, '\n').append(request.qos.empty() ? kNormalQos : request.qos);
  if (const auto found = payers_.find(key_); found != payers_.end()) {
    return *(latest_ = &found->second);
  }
  Payer& payer = payers_.emplace(key_, Payer{.ended = Ledger(settings_)}).first->second;
  payer.members = {&member(PartyKind::kUser, request.user.name), &member(PartyKind::kGroup, request.user.group),
                   &member(PartyKind::kAccount, request.account), &member(PartyKind::kQos, request.qosName())};
  connect(payer);
  return payer;
}

bool Accounts::hasJobs(PartyKind kind, const std::string& name) const {
  return std::ranges::any_of(payers_, [&](const auto& entry) {
    return entry.second.used[kSubmitted] > 0 && entry.second.party(kind).name == name;
  });
}

std::vector<std::pair<PartyKind, Member*>> Accounts::present(Time now) {
  std::set<std::pair<PartyKind, Member*>> found;
  for (const auto& [key, written] : parties_.entries()) {
    found.emplace(key.first, &member(key.first, key.second));
  }
  for (auto& [key, payer] : payers_) {
    for (size_t kind = 0; kind < kCharged && (payer.used[kSubmitted] > 0 || payer.ended.decayed(now) > 0); ++kind) {
      found.emplace(static_cast<PartyKind>(kind), payer.members.at(kind));
    }
  }
  std::erase_if(found, [](const auto& entry) { return entry.first == PartyKind::kQos; });
  return {found.begin(), found.end()};
}

void Accounts::prune(Time now) {
  const auto size = [&] { return payers_.size() + members_.at(static_cast<size_t>(PartyKind::kAccount)).size(); };
  if (size() < sizeToPrune_ + kFewToPrune) {
    return;
  }
  latest_ = nullptr;
  std::unordered_set<const Member*> kept;
  for (auto entry = payers_.begin(); entry != payers_.end();) {
    if (Payer& payer = entry->second;
        payer.used == Usage() && !unsaved_.contains(&payer) && payer.ended.decayed(now) == 0) {
      entry = payers_.erase(entry);
    } else {
      kept.insert(payer.members.begin(), payer.members.end());
      ++entry;
    }
  }
  for (size_t kind = 0; kind < kCharged; ++kind) {
    std::erase_if(members_.at(kind), [&](const auto& entry) { return !kept.contains(&entry.second); });
  }
  pruneGates();
  sizeToPrune_ = 2 * size();
}

// After a change of policy, kinds and plans may still be at a gate that no payer has.
void Accounts::pruneGates() {
  std::unordered_set<const Gate*> kept(stirred.begin(), stirred.end());
  for (const auto& [key, payer] : payers_) {
    kept.insert(payer.gates.begin(), payer.gates.end());
  }
  std::erase_if(gates_, [&](const auto& entry) {
    const Gate& gate = entry.second;
    return !kept.contains(&gate) && gate.promises.empty() && gate.waiting.empty() && gate.displaced.empty();
  });
}

void Accounts::use(Payer& payer, const Usage& usage, int64_t sign) {
  for (const Measure measure : kMeasures) {
    payer.used.at(measure) += sign * usage.at(measure);
  }
  for (Gate* gate : payer.gates) {
    gate->used += sign * usage.at(gate->measure);
  }
  if (sign < 0) {
    stir(payer);
  }
}

void Accounts::stir(const Payer& payer) {
  for (Gate* gate : payer.gates) {
    if (!gate->waiting.empty() || !gate->displaced.empty()) {
      stirred.insert(gate);
    }
  }
}

void Accounts::startCharging(Payer& payer, Time since, int64_t cpus, Time now) {
  for (size_t i = 0; i <= kCharged; ++i) {
    Ledger& ledger = i == kCharged ? all_ : payer.members.at(i)->ledger;
    ledger.addRate(cpus, now);
    ledger.charge({since, now}, cpus);
  }
}

void Accounts::stopCharging(Payer& payer, Window window, int64_t cpus, Time now) {
  window.end = std::max(window.begin, window.end);
  startCharging(payer, window.end, -cpus, now);
  if (window.begin < window.end) {
    payer.ended.charge(window, cpus);
    unsaved_.insert(&payer);
  }
}

void Payer::notePace(Seconds ran, Seconds limit) {
  const auto length = [](Seconds seconds) { return static_cast<double>(std::max(seconds, kShortestRun)); };
  pace = (kPaceMemory * pace) + ((1 - kPaceMemory) * std::min(std::log(length(ran) / length(limit)), 0.0));
  haste = (kPaceMemory * haste) + ((1 - kPaceMemory) / length(ran));
}

// Users count even with no target. It is then the same for all, and so zero will do.
double Accounts::fairShareOf(PartyKind kind, Member& member, Time now) {
  const std::array weights = {settings_.userShareWeight, settings_.groupShareWeight, settings_.accountShareWeight, 0.0};
  const double weight = settings_.fairShareWeight * weights.at(static_cast<size_t>(kind));
  if (weight == 0 || (!member.party.target && kind != PartyKind::kUser)) {
    return 0;
  }
  return weight *
         shortfall(member.party.target.value_or(FairShareTarget()), member.ledger.decayed(now), all_.decayed(now));
}

double Accounts::fairShareOf(Payer& payer, Time now) {
  if (std::exchange(payer.fairShareAt, now) != now) {
    payer.fairShare = 0;
    for (size_t kind = 0; kind < kCharged; ++kind) {
      payer.fairShare += fairShareOf(static_cast<PartyKind>(kind), *payer.members.at(kind), now);
    }
  }
  return payer.fairShare;
}

bool Accounts::restore(const UsageRecord& record, Time now) {
  Ledger trial(settings_);
  trial.add(record.parts);
  if (trial.parts(now).empty()) {
    return false;
  }
  const Words& names = record.names;
  Payer& payer = payerOf({.user = {.name = names[0], .group = names[1]}, .account = names[2], .qos = names[3]});
  payer.ended = trial;
  payer.pace = std::min(static_cast<double>(record.pace) / 1e6, 0.0);
  payer.haste = static_cast<double>(record.haste) / 1e6;
  for (size_t kind = 0; kind < kCharged; ++kind) {
    payer.members.at(kind)->ledger.add(record.parts);
  }
  all_.add(record.parts);
  return true;
}

std::vector<UsageRecord> Accounts::takeUnsaved(Time now) {
  std::vector<UsageRecord> records;
  for (Payer* payer : std::exchange(unsaved_, {})) {
    UsageRecord& record = records.emplace_back(UsageRecord{
        {}, payer->ended.parts(now), std::lround(payer->pace * 1e6), static_cast<uint64_t>(payer->haste * 1e6)});
    std::ranges::transform(payer->members, std::back_inserter(record.names),
                           [](const Member* member) { return member->party.name; });
  }
  return records;
}

}  // namespace berth::sched
