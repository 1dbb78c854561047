#pragma once

#include "daemons/controller/core/cluster.hpp"

namespace berth::controller {

// Puts a pending job in the scheduler's queue, or keeps it out and sets its reason. It may also cancel the job.
void consider(Cluster& cluster, Job& job);

// With so many more of its array running.
bool isThrottled(Cluster& cluster, const Job& job, size_t more = 0);
// If there is room, lets one other task of the job's array go. That one wakes the next when it starts, or cannot.
void wakeThrottled(Cluster& cluster, const Job& job);

// Call before changing a job. It is saved and considered again afterwards.
void unsettle(Cluster& cluster, Job& job);

}  // namespace berth::controller
