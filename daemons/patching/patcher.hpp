#pragma once

#include "common/process.hpp"

// berth-patcher's three jobs. Each returns its exit status.
namespace berth::patching {

// Changes this host's tree for one member of a rollout. An agent starts it, or else drive().
int serve(const Arguments& arguments);
// For `patchinstall --cluster`: begins a rollout, and shows its plan and its progress.
int drive(const Arguments& arguments);
// For `pversions --cluster`: prints a line of tab-separated fields for each daemon.
int survey();

}  // namespace berth::patching
