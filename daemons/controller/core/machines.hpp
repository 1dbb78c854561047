#pragma once

#include "daemons/controller/core/cluster.hpp"

// Machines, whose compute nodes have no agents. A job on one has a single keeper, on a login host.
namespace berth::controller {

constexpr std::string_view kMachineFacts = "machine";

// Deletes its record if it is gone.
void saveMachine(Cluster& cluster, const std::string& name);
void forgetUnservedMachines(Cluster& cluster);

void onInventory(Cluster& cluster, const std::string& host, const Inventory& inventory);
// The machine takes this login host's mode and version once no other has its present ones.
void reviewMachine(Cluster& cluster, const std::string& host);

// Opens or closes the machines' vnodes, by whether a login host can take their jobs.
void followLogins(Cluster& cluster);
// The one with the fewest jobs. Null if none can take one.
Node* chooseLogin(Cluster& cluster, const std::string& machine);
std::vector<Place> placesOf(Cluster& cluster, const Run& run);

}  // namespace berth::controller
