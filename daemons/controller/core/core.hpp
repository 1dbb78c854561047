#pragma once

#include "daemons/controller/core/cluster.hpp"

// The controller's core: events go in, and records and actions come out. It does no I/O and reads no clock. After any
// number of events, call settle(), commit the records, and only then carry out the actions. After a StorageFailure,
// throw the cluster away and restore it again.
namespace berth::controller {

std::unique_ptr<Cluster> restore(Config config, Records& records, Now now, uint32_t ownUid);
// Throws, and changes nothing, if a node that has jobs would go.
void reconfigure(Cluster& cluster, Config config);

// After a change to its membership.
void layOut(Cluster& cluster);

void advance(Cluster& cluster, Now now);
// When the wall clock next makes something happen.
Time nextWallAlarm(const Cluster& cluster);
// When advance() and settle() are next needed, if nothing else happens.
double secondsToWait(const Cluster& cluster);

// Any call but Administer, Revise and those about rollouts.
void onCall(Cluster& cluster, ClientId client, const Caller& caller, const Call::Body& call);
// `hasDied` is false if it may only have lost its way to the controller.
void onClientGone(Cluster& cluster, ClientId client, bool hasDied);

// A Registration, Inventory, Holding, Health or Vitals.
void onHostMessage(Cluster& cluster, const std::string& host, const Upward& message);
void onHostDisconnected(Cluster& cluster, const std::string& host, double lastHeard);
// The same for one of its nodes, which has no inventory.
void onNodeMessage(Cluster& cluster, Node& node, const Upward& message);
void onDisconnected(Cluster& cluster, Node& node, double lastHeard);

// Starts what can start, and writes the records.
Actions settle(Cluster& cluster);

}  // namespace berth::controller
