#pragma once

#include "daemons/commands/show/job_text.hpp"
#include "daemons/commands/show/table.hpp"

namespace berth::commands {

// The special ones need the job's details.
std::span<const Field<JobRow>> queueFields();

struct RecordField {
  std::string_view name;
  int width = 0;  // below zero for text on the left
  std::string (*text)(const JobRow&) = nullptr;
};

std::span<const RecordField> recordFields();

}  // namespace berth::commands
