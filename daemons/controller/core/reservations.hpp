#pragma once

#include "daemons/controller/core/cluster.hpp"

// Advance and standing reservations: those of berth.conf, and those that scontrol has made.
namespace berth::controller {

// Gives them to a new scheduler.
void loadReservations(Cluster& cluster);
// Drops those that are over, and gives nodes to those of berth.conf that were waiting to learn the nodes' size.
void tendReservations(Cluster& cluster);
Done changeReservation(Cluster& cluster, const Caller& caller, const ChangeReservation& call);

// Throws unless the request may have the reservation that it names.
void requireAccess(const Cluster& cluster, const Caller& caller, Request& request);

}  // namespace berth::controller
