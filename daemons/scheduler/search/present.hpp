#pragma once

#include "daemons/scheduler/state.hpp"

// Where a job fits now, and whether it ever could.
namespace berth::sched {

// A job that looks for room.
struct Quest {
  const Demand& demand;
  Time length = 0;
  View view;
  bool isFrugal = false;  // it takes the smallest nodes, whatever the policy
};

// Those whose nodes are of the right sort, whatever their size.
const std::vector<const Pool*>& poolsOf(State& state, const Demand& demand);

// Whether the licences for a job on that pool are free.
bool hasLicenses(const State& state, const Quest& quest, const Pool& pool);
// Those pools of the demand that neither reservations nor, if asked, licences keep it out of now.
std::vector<const Pool*> openPools(State& state, const Quest& quest, bool checksLicenses);

// Shows the nodes that may have room for the load now, in the order of the policy, while `visit` returns true.
void visitFree(const State& state, const Quest& quest, const std::vector<const Pool*>& pools, const Load& least,
               bool emptiestFirst, const std::function<bool(HostId)>& visit);

std::optional<Choices> fitNow(State& state, const Quest& quest, bool isGreedy);
// As if there were no other job. With `alsoClosed`, on nodes that are out of service too.
std::optional<Choices> fitOnIdle(const State& state, const Demand& demand, const std::vector<const Pool*>& pools,
                                 bool alsoClosed);
const Prospect& prospectOf(State& state, const Demand& demand);
// Whether reservations or, if asked, licences leave it too few nodes now, however empty they are.
bool isShutOut(State& state, const Quest& quest, bool checksLicenses);
// Whether reservations ever leave it enough nodes for so long. It does not ask whether they do so at one time.
bool hasWindow(State& state, const Demand& demand, Time length, bool alsoClosed);

}  // namespace berth::sched
