#pragma once

#include <sys/types.h>

#include "daemons/wire/plugin_messages.hpp"

namespace berth::step {

// A child that has ended, with all that it and those that it waited for have used. `resident` is the largest one's
// peak.
struct Exit {
  pid_t process = 0;
  pid_t session = 0;
  TaskReading used;
};

// From now on the event loop reaps children so that, during a loop::OnChild call, the result tells of that child.
const Exit& measureExits();

// On the clock of loop::now().
uint64_t microsecondsNow();

}  // namespace berth::step
