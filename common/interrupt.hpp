#pragma once

#include <sys/types.h>

namespace berth {

// From now on SIGINT, SIGTERM and SIGHUP end the child processes and make throwIfInterrupted() throw, so that
// destructors clean up. A closed pipe and a file size limit become write errors. Call before any thread starts.
void watchForInterrupts();

bool interrupted();
void throwIfInterrupted();

// Dies by the signal that came, if one did, so that a calling shell stops too.
void exitIfInterrupted();

// `target` is an argument for kill(2): a process, or minus a process group.
void killOnInterrupt(pid_t target);
void spareOnInterrupt(pid_t target);

}  // namespace berth
