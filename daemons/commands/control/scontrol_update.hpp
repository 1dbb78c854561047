#pragma once

#include "daemons/wire/calls.hpp"

namespace berth::commands {

// From the Key=Value words of `scontrol update`.
Call::Body parseUpdate(const Words& words);
// Nothing unless they are about a reservation.
std::optional<ChangeReservation> parseReservation(const Words& words);

}  // namespace berth::commands
