#pragma once

#include "daemons/wire/calls.hpp"

namespace berth::commands {

// Adds what bsub's -R asks for, as in "select[fast] rusage[mem=4000] span[hosts=1]". `unit` is that of a size that
// names none. Throws for what Berth cannot honour.
void addRequirement(Request& request, std::string_view text, const std::string& unit);

// As in 4GB, or 4000 with that unit.
Megabytes parseLsfSize(std::string_view text, const std::string& unit);

// From bsub's -w, as in done(12) && ended(13), to sbatch's --dependency. `idsOf` finds the jobs with a name.
std::string translateCondition(std::string_view text, const std::function<Words(const std::string&)>& idsOf);

}  // namespace berth::commands
