#pragma once

#include <cstdint>

// A node's file, JOB_STEP_NODE.h5, has the group /NODE. A merged one, job_JOB.h5, has each such group as
// /Steps/STEP/Nodes/NODE. In it are the tables Energy, Filesystem, Network and Tasks/N. That much is Slurm's layout.
namespace berth::profiles {

// Berth adds these attributes. A node's file, and a merged one, have the first four at their root.
constexpr const char* kFormatAttribute = "Berth Format";
constexpr int64_t kFormat = 1;
constexpr const char* kJobAttribute = "Job Id";
constexpr const char* kSubmittedAttribute = "Submit Time";
constexpr const char* kRestartsAttribute = "Restarts";
// At the root of a node's file: 1 until its writer has closed it.
constexpr const char* kOpenAttribute = "Open";
// On a table of a whole node's counters: 1 if another job was on the node too.
constexpr const char* kSharedAttribute = "Shared Node";

}  // namespace berth::profiles
