#pragma once

#include "daemons/controller/core/cluster.hpp"

// Which nodes each agent serves: its host, that host's NUMA nodes, or a machine's vnodes.
namespace berth::controller {

void loadMembership(Cluster& cluster);
void saveEntry(Cluster& cluster, const std::string& name, MemberEntry entry);

void noteOffering(Cluster& cluster, const std::string& host, const Registration& registration);
// Has the host serve what it wants to, unless jobs or other login hosts stand in the way.
void reviewHost(Cluster& cluster, const std::string& host);

Done changeMembers(Cluster& cluster, const Caller& caller, ChangeMembers change);

}  // namespace berth::controller
