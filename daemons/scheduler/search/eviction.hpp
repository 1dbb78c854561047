#pragma once

#include "daemons/scheduler/search/present.hpp"

namespace berth::sched {

struct Eviction {
  Choices choices;
  std::vector<IndexSet> usedCpus;  // for each, once the victims have made way
  std::vector<Victim> victims;     // those that are not making way yet
  std::optional<Time> waitsUntil;  // unless suspending is enough
};

// Where the job fits now if others are preempted. Those that are already leaving come first, then the lowest tier, then
// the latest to have started. No victim on a node is one that could have stayed.
std::optional<Eviction> findEviction(State& state, const Quest& quest);

}  // namespace berth::sched
