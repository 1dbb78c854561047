#pragma once

#include "daemons/controller/core/cluster.hpp"

// An attempt starts, is concluded, and gives back its nodes one by one. With the last, the job is requeued or leaves
// the queue. So all but the first two of these may destroy the job.
namespace berth::controller {

void start(Cluster& cluster, sched::Start chosen);

// Tells a node all that it should know about its share.
void brief(Cluster& cluster, Job& job, size_t share, bool withLaunch);

// Says how a pending or running job ends, and has its nodes stop it. Of several conclusions the first counts.
void conclude(Cluster& cluster, Job& job, JobState state, Reason reason = Reason::kNone, bool requeues = false);

void release(Cluster& cluster, Job& job, size_t share);
void loseShare(Cluster& cluster, Job& job, size_t share, const std::string& why);

}  // namespace berth::controller
