#pragma once

#include "daemons/controller/core/cluster.hpp"

namespace berth::controller {

// Throws if the job could never run such a step.
void requireRoom(Cluster& cluster, const Job& job, const Shape& shape);

// Nothing while other steps are in the way. The same key gives the same step.
std::optional<Step> startStep(Cluster& cluster, Job& job, const StartStep& call, const std::string& address);

// Frees what the node's ended steps had.
void noteSteps(Cluster& cluster, Job& job, size_t share, const Holding& holding);
// For the node at that place in the step.
LaunchStep launchOf(const Step& step, uint32_t node);

}  // namespace berth::controller
