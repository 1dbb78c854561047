#pragma once

#include "daemons/commands/show/job_text.hpp"
#include "daemons/commands/show/report.hpp"

namespace berth::commands {

// A line of sacct or sstat: a job, or one of its steps.
struct RecordRow : JobRow {
  const StepRecord* step = nullptr;
  bool standsAlone = false;  // a job without its steps' lines has their figures

  [[nodiscard]] const Consumption* used() const;
  // Null if no task was measured, or if they are on other lines.
  [[nodiscard]] const TaskFigures* tasks() const;
  [[nodiscard]] Seconds elapsed() const;
};

using RecordField = Report::Field<RecordRow>;

// Those about what was used.
std::span<const RecordField> usageFields();
// All of them.
std::span<const RecordField> recordFields();

// --units and --noconvert.
Flags unitFlags(char& unit);

}  // namespace berth::commands
