#pragma once

#include "daemons/controller/core/cluster.hpp"

// Users, groups, accounts and QOS: what berth.conf says, what sacctmgr has changed, and what follows for a new job.
namespace berth::controller {

// Gives a new scheduler the parties and their usage.
void loadParties(Cluster& cluster);
void saveUsage(Cluster& cluster);
Done changeParties(Cluster& cluster, const Caller& caller, const ChangeParties& call);

// Fills in the account and the QOS, and throws if the user may not have them.
void entitle(const Cluster& cluster, const Caller& caller, Request& request);
// The lowest MaxWall, and whose it is.
std::pair<Seconds, std::string> longestFor(const Cluster& cluster, const Request& request);

}  // namespace berth::controller
