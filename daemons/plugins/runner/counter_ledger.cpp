#include "daemons/plugins/runner/counter_ledger.hpp"

#include <algorithm>
#include <ranges>

#include "daemons/model/codec.hpp"

namespace berth::plugins {
namespace {

// In the order of berth_quantity.
constexpr std::array kTotals = {&NodeReading::energy,    &NodeReading::packetsIn, &NodeReading::packetsOut,
                                &NodeReading::bytesIn,   &NodeReading::bytesOut,  &NodeReading::reads,
                                &NodeReading::bytesRead, &NodeReading::writes,    &NodeReading::bytesWritten};

// Each mount of a Lustre file system is a new source. Those that have gone unread longest are forgotten.
constexpr ptrdiff_t kUnreadLimit = 512;

// Between two readings a counter cannot go half round, so a fall that would need more is a reset.
uint64_t riseOf(uint64_t before, const Counter& now) {
  if (now.value >= before) {
    return now.value - before;
  }
  const bool hasWrapped = before <= now.range && before - now.value >= now.range / 2;
  return hasWrapped ? now.range - before + now.value : now.value;
}

}  // namespace

void CounterLedger::take(const std::vector<Counter>& readings) {
  const uint64_t energyBefore = totals.energy;
  for (const Counter& reading : readings) {
    const auto known = std::ranges::find_if(counters, [&](const Counter& counter) {
      return counter.quantity == reading.quantity && counter.source == reading.source;
    });
    if (known == counters.end()) {
      counters.push_back(reading);
    } else if (reading.quantity < kTotals.size()) {
      totals.*kTotals.at(reading.quantity) += riseOf(std::exchange(known->value, reading.value), reading);
      std::rotate(known, known + 1, counters.end());
    }
  }
  // Each series is read by itself, so only the quantities of this one can show that a source has gone.
  ptrdiff_t excess = std::ssize(counters) - std::ssize(readings) - kUnreadLimit;
  for (auto next = counters.begin(); excess > 0; --excess) {
    next = std::ranges::contains(readings, next->quantity, &Counter::quantity) ? counters.erase(next) : next + 1;
  }
  if (!std::ranges::contains(readings, uint32_t{BERTH_MICROJOULES}, &Counter::quantity)) {
    return;
  }
  uint64_t energy = totals.energy - energyBefore;
  uint64_t cpus = std::ranges::fold_left(std::views::transform(tenants, &Tenant::cpus), uint64_t{0}, std::plus());
  for (Tenant& tenant : tenants) {
    const uint64_t part = cpus == 0 ? 0 : (energy / cpus * tenant.cpus) + (energy % cpus * tenant.cpus / cpus);
    tenant.energy += std::exchange(tenant.hasBaseline, true) ? part : 0;
    energy -= part;
    cpus -= tenant.cpus;
  }
}

Tenant CounterLedger::attend(const Gather& request, bool hasReadEnergy) {
  std::erase_if(tenants, [&](const Tenant& other) {
    return other.attempt.job == request.attempt.job && other.attempt < request.attempt;
  });
  auto tenant = std::ranges::find(tenants, request.attempt, &Tenant::attempt);
  if (tenant == tenants.end()) {
    tenant = tenants.insert(tenant, {.attempt = request.attempt, .hasBaseline = hasReadEnergy});
  }
  tenant->cpus = request.cpus;
  for (Tenant& each : tenants) {
    each.timesShared += tenants.size() > 1 ? 1U : 0U;
  }
  const Tenant result = *tenant;
  if (request.isLast) {
    tenants.erase(tenant);
  }
  return result;
}

}  // namespace berth::plugins

namespace berth {
BERTH_CODEC(plugins::CounterLedger);
}  // namespace berth
