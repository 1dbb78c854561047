#pragma once

#include "daemons/commands/show/job_text.hpp"
#include "daemons/commands/show/report.hpp"

namespace berth::commands {

// The special ones need the job's details.
std::span<const Field<JobRow>> queueFields();

using RecordField = Report::Field<JobRow>;

std::span<const RecordField> recordFields();

}  // namespace berth::commands
