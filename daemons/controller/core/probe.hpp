#pragma once

#include "daemons/controller/core/cluster.hpp"

// A job that only shows that a node can run one. It takes no CPU and waits in no queue, so a full node can too.
namespace berth::controller {

JobId startProbe(Cluster& cluster, const std::string& node, const User& user);

// Nothing while it runs. Then what went wrong, which is empty if nothing did.
std::optional<std::string> outcomeOfProbe(Cluster& cluster, JobId id);

void cancelProbe(Cluster& cluster, JobId id);

}  // namespace berth::controller
