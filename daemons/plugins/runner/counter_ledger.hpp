#pragma once

#include <berth/plugin.h>

#include "daemons/wire/plugin_messages.hpp"

namespace berth::plugins {

struct Counter {
  std::string source;
  uint32_t quantity = 0;
  uint64_t value = 0;
  uint64_t range = 0;
  BERTH_FIELDS(source, quantity, value, range)
};

// A job that is on the node.
struct Tenant {
  Attempt attempt;
  uint64_t cpus = 0;
  uint64_t energy = 0;
  uint64_t timesShared = 0;
  bool hasBaseline = false;  // the energy has been read since it came
  BERTH_FIELDS(attempt, cpus, energy, timesShared, hasBaseline)
};

// Turns a node's raw counters into totals, and divides its energy among its jobs by their CPUs. It does no I/O, and is
// stored after each change, so that the next gatherer goes on from there.
struct CounterLedger {
  std::vector<Counter> counters;  // as they were last read, and in that order
  NodeReading totals;
  std::vector<Tenant> tenants;
  BERTH_FIELDS(counters, totals, tenants)

  // A source counts from its first reading.
  void take(const std::vector<Counter>& readings);
  // Call it after take(), so that a job has none of the energy from before it came. Returns what the job has so far.
  Tenant attend(const Gather& request, bool hasReadEnergy);
};

}  // namespace berth::plugins
