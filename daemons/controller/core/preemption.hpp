#pragma once

#include "daemons/controller/core/cluster.hpp"

// What becomes of a running job that has to make way, or that an operator suspends.
namespace berth::controller {

void preempt(Cluster& cluster, Job& job, const sched::Victim& victim, JobId by);
// Ends the job if its grace is over, and otherwise has it considered again then.
void checkGrace(Cluster& cluster, Job& job);
// Whether a job that ends so during its grace has to count as preempted.
bool wasCutShort(const Job& job, JobState state);

void suspend(Cluster& cluster, Job& job);
void resume(Cluster& cluster, Job& job);

}  // namespace berth::controller
