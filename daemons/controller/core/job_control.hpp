#pragma once

#include "daemons/controller/core/cluster.hpp"

// What scancel and scontrol do to jobs. A problem with one job does not stop the others.
namespace berth::controller {

Done cancel(Cluster& cluster, const Caller& caller, const Cancel& call);
Done changeJobs(Cluster& cluster, const Caller& caller, const ChangeJobs& call);
Done getScript(Cluster& cluster, const Caller& caller, const GetScript& call);

}  // namespace berth::controller
