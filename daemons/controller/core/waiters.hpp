#pragma once

#include "daemons/controller/core/cluster.hpp"

// The commands that wait for a job, and those that own one.
namespace berth::controller {

void await(Cluster& cluster, ClientId client, const Caller& caller, const Await& call);
void await(Cluster& cluster, ClientId client, const Caller& caller, const StartStep& call);
// The job has changed, or has left the queue.
void answerWaiters(Cluster& cluster, JobId id);

// With no client, the job's owner has a while to get back in touch.
void setOwner(Cluster& cluster, JobId id, ClientId client);
void checkOwner(Cluster& cluster, JobId id);

Done relinquish(Cluster& cluster, const Caller& caller, const Relinquish& call);

}  // namespace berth::controller
