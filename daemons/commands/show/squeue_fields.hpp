#pragma once

#include "daemons/commands/show/job_text.hpp"
#include "daemons/commands/show/table.hpp"

namespace berth::commands {

// The special ones need the job's details.
std::span<const Field<JobRow>> queueFields();

}  // namespace berth::commands
