#pragma once

#include "daemons/controller/core/cluster.hpp"

// What jobs and steps have used: from the nodes into the records, and from both to whoever asks.
namespace berth::controller {

// One node's part of a step has ended. `use` is null if it never ran there.
void chargeStep(Job& job, Step& step, size_t share, const StepUse* use, Time now);
// With a node's last report of the job, or none if the node is lost.
void chargeShare(Job& job, size_t share, const Holding* holding);
// Stores a step that has ended, or that ends with its job.
void archiveStep(Cluster& cluster, const Job& job, const Step& step);

StepPage listSteps(Cluster& cluster, const ListSteps& call);

// Answered once every node has, or after a few seconds.
void measureJob(Cluster& cluster, ClientId client, const Caller& caller, const MeasureJob& call);
void noteMeasurement(Cluster& cluster, const Job& job, size_t share, const Measurement& measurement);
void answerOverdueInquiries(Cluster& cluster);

Done purge(Cluster& cluster, const Caller& caller, const Purge& call);

}  // namespace berth::controller
