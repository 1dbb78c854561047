#pragma once

#include "daemons/controller/core/cluster.hpp"

namespace berth::controller {

// Throws if a job that it names never existed, or waits in turn for the job `own`.
void requirePossible(Cluster& cluster, const Dependency& dependency, JobId own);

// Drops the job's conditions that are met, and has it considered again when another may be. Returns why it still waits.
Reason checkDependency(Cluster& cluster, Job& job);

// A job that still had a dependency has left the queue.
void forgetDependent(Cluster& cluster);

// The job has started or is leaving the queue.
void wakeDependents(Cluster& cluster, const Job& job);

}  // namespace berth::controller
