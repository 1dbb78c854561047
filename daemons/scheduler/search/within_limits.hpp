#pragma once

#include "daemons/scheduler/search/present.hpp"

// What a job counts against its limits can depend on its nodes: on a range of them, on whole ones, on whole cores.
namespace berth::sched {

struct Applicant {
  const Payer& payer;
  Rank rank;
};

bool isWithinLimits(State& state, const Quest& quest, const Applicant& applicant, const Choices& choices);

// If the usual choice is over a limit, it tries the fewest and smallest nodes, and then those of its plan.
std::optional<Choices> fitWithinLimits(State& state, const Quest& quest, const Applicant& applicant, const Plan* own);
// If the earliest is over a limit, it waits for the smallest nodes that will do.
Plan planWithinLimits(State& state, const Quest& quest, const Applicant& applicant);

}  // namespace berth::sched
