#include "daemons/agent/roster.hpp"

#include "common/error.hpp"

namespace berth::agent {

using Phase = Holding::Phase;

void Roster::adopt(KeeperId keeper, const Attempt& attempt) {
  entries_[attempt] = {keeper, {attempt}, true};
  byKeeper_[keeper] = attempt;
}

std::vector<Holding> Roster::holdings() const {
  std::vector<Holding> all;
  all.reserve(entries_.size());
  for (const auto& [attempt, entry] : entries_) {
    all.push_back(entry.holding);
  }
  return all;
}

void Roster::launch(const Order& order) {
  Entry& entry = entries_[order.attempt] = {.holding = {order.attempt}};
  try {
    const KeeperId keeper = keepers_.assign(order.attempt);
    entry.keeper = keeper;
    byKeeper_[keeper] = order.attempt;
    keepers_.send(keeper, order);
  } catch (const Error& error) {
    entry.holding = {order.attempt, Phase::kOver, Holding::Cause::kLaunchFailed, 0, error.what()};
    report_(entry.holding);
  }
}

void Roster::onOrder(const Order& order) {
  const auto found = entries_.find(order.attempt);
  if (found == entries_.end()) {
    if (std::holds_alternative<Launch>(order.body)) {
      launch(order);
    }
    return;
  }
  const Entry entry = found->second;
  if (!std::holds_alternative<Forget>(order.body)) {
    if (entry.keeper && !std::holds_alternative<Launch>(order.body)) {
      keepers_.send(*entry.keeper, order);
    }
    return;
  }
  // A result that an earlier agent passed on can be acknowledged before this one has heard it.
  entries_.erase(found);
  if (entry.keeper) {
    byKeeper_.erase(*entry.keeper);
    keepers_.send(*entry.keeper, order);
    // An adopted keeper may be of an older release.
    keepers_.dismiss(*entry.keeper, !entry.isAdopted && entry.holding.nodeFault.empty());
  }
}

// The keeper does not have the attempt in its record: that is long forgotten, or its launch was lost on the way.
void Roster::disown(KeeperId keeper) {
  const Attempt attempt = byKeeper_.extract(keeper).mapped();
  entries_.erase(attempt);
  report_({attempt, Phase::kNeverArrived});
}

void Roster::onHolding(KeeperId keeper, const Holding& holding) {
  const auto known = byKeeper_.find(keeper);
  if (known == byKeeper_.end()) {
    return;
  }
  if (known->second != holding.attempt) {
    if (!entries_.at(known->second).isAdopted) {
      return;  // a new keeper's greeting
    }
    // The record goes first, so that no two ever name one attempt.
    const bool isIdle = holding.attempt.job == 0;
    isIdle ? keepers_.dismiss(keeper, false) : keepers_.record(keeper, holding.attempt);
    disown(keeper);
    if (isIdle) {
      return;
    }
    adopt(keeper, holding.attempt);
  }
  (entries_.at(holding.attempt).holding = holding).measurement.reset();
  report_(holding);
}

std::optional<Attempt> Roster::onKeeperGone(KeeperId keeper, bool wasIdle) {
  const auto known = byKeeper_.find(keeper);
  if (known == byKeeper_.end() || wasIdle) {
    keepers_.dismiss(keeper, false);
    if (known != byKeeper_.end()) {
      disown(keeper);
    }
    return std::nullopt;
  }
  Entry& entry = entries_.at(known->second);
  entry.isAdopted = true;
  if (entry.holding.phase == Phase::kOver) {
    return std::nullopt;
  }
  entry.holding.phase = Phase::kOver;
  entry.holding.cause = Holding::Cause::kLost;
  entry.holding.problem = "its berth-step process died";
  entry.holding.ranFor = kDurationLimit;
  report_(entry.holding);
  return entry.holding.attempt;
}

}  // namespace berth::agent
