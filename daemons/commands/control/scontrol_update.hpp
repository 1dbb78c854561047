#pragma once

#include "daemons/wire/calls.hpp"

namespace berth::commands {

// From the Key=Value words of `scontrol update`.
Call::Body parseUpdate(const Words& words);
// Nothing unless they are about a reservation.
std::optional<ChangeReservation> parseReservation(const Words& words);
// A reservation admits people by the names that their host gives them, and the controller's host need not know those.
// Throws for a name that this host does not know.
void lookUpNames(ChangeReservation& change);

}  // namespace berth::commands
