#pragma once

#include "daemons/scheduler/policy/accounts.hpp"

namespace berth::sched {

// All that a priority depends on.
struct Claimant {
  const Request& request;
  const PartitionConfig& partition;
  const Payer& payer;
  double fairShare = 0;
  Time since = 0;
  uint64_t cpus = 0;
  uint64_t partitionCpus = 0;
};

Terms<double> termsOf(const Claimant& job, const Settings& settings, Time now);
// From 1 to a billion.
uint32_t priorityOf(const Terms<double>& terms, const Settings& settings);
// Rank's key. While only its age changes, it stays the same.
double keyOf(const Claimant& job, const Settings& settings, Time now);

}  // namespace berth::sched
