#pragma once

#include "daemons/scheduler/search/present.hpp"

namespace berth::sched {

// The earliest time after now at which the job fits, if every job runs to its limit, and the nodes for it. It leaves
// free nodes for backfill where it can. The plan has no time if there is none.
Plan planEarliest(State& state, const Quest& quest);

}  // namespace berth::sched
