#pragma once

#include "daemons/controller/core/cluster.hpp"

namespace berth::controller {

// Makes all of the changes or, if it throws, none.
void updateJob(Cluster& cluster, const Caller& caller, Job& job, const JobUpdate& update);

}  // namespace berth::controller
