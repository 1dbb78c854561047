#include "daemons/plugins/runner/counter_ledger.hpp"

#include <algorithm>

#include "daemons/model/codec.hpp"

namespace berth::plugins {
namespace {

// In the order of berth_quantity.
constexpr std::array kTotals = {&NodeReading::energy,    &NodeReading::packetsIn, &NodeReading::packetsOut,
                                &NodeReading::bytesIn,   &NodeReading::bytesOut,  &NodeReading::reads,
                                &NodeReading::bytesRead, &NodeReading::writes,    &NodeReading::bytesWritten};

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
    }
  }
  uint64_t energy = totals.energy - energyBefore;
  uint64_t cpus = std::ranges::fold_left(tenants, uint64_t{0},
                                         [](uint64_t sum, const Tenant& tenant) { return sum + tenant.cpus; });
  for (Tenant& tenant : tenants) {
    const uint64_t part = (energy / cpus * tenant.cpus) + (energy % cpus * tenant.cpus / cpus);
    tenant.energy += part;
    energy -= part;
    cpus -= tenant.cpus;
  }
}

Tenant CounterLedger::attend(const Gather& request) {
  auto tenant = std::ranges::find(tenants, request.attempt, &Tenant::attempt);
  if (tenant == tenants.end()) {
    tenant = tenants.insert(tenant, {request.attempt, std::max<uint64_t>(request.cpus, 1)});
  }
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
