#pragma once

#include "daemons/controller/core/cluster.hpp"

namespace berth::controller {

// The job as anyone may see it.
Job shown(const Cluster& cluster, const Job& job, const Extras& extras);

JobPage listJobs(Cluster& cluster, const ListJobs& call);
PolicyView describePolicy(const Cluster& cluster, const DescribePolicy& call);
ClusterView describeCluster(const Cluster& cluster, const DescribeCluster& call);

}  // namespace berth::controller
