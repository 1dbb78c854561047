#pragma once

#include "daemons/controller/core/cluster.hpp"

namespace berth::controller {

// A token that has been seen gives the job that it gave before.
std::optional<JobId> findSubmission(Cluster& cluster, const Caller& caller, const Submit& call);
Submitted submit(Cluster& cluster, ClientId client, const Caller& caller, const Submit& call);

// Keeps those of the request's partitions that could run it, and throws with the reason if there are none.
// `newTasks` count against the limits on submitted jobs.
void fitToPartitions(const Cluster& cluster, const Caller& caller, Request& request, uint64_t newTasks);

Seconds roundedLimit(const Cluster& cluster, Seconds limit);
void requireShort(std::string_view what, std::string_view text);

// The count of a licence in its largest instance.
uint64_t mostOf(const Cluster& cluster, const std::string& license);
void requireKnownNodes(const Cluster& cluster, const Shape& shape);

// With aftercorr, each task of an array waits for another job.
void requireSplittable(const Cluster& cluster, const ArrayPart& array, const Dependency& dependency);
void splitIfCorresponding(Cluster& cluster, Job& job);

}  // namespace berth::controller
