#pragma once

#include "daemons/controller/core/cluster.hpp"

namespace berth::controller {

// In plain words: what blocks a job, when it should start, and what would start it now.
Done explain(Cluster& cluster, const Explain& call);

}  // namespace berth::controller
