#pragma once

#include <berth/plugin.h>

namespace berth::plugins {

// Adds up a task's processes, from /proc.
void readProcesses(const char* root, const berth_task* task, berth_usage* usage);

}  // namespace berth::plugins
