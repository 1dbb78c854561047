#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

namespace berth::step {

// Starts a child that borrows this process's memory until its exec, which saves a fifth of a short job's cost. The
// vfork is done on a thread of its own, so a child that hangs on a file, or is stopped, holds up only that thread.
//
// `become` has to exec or _exit. It may be killed at any point, so it must not allocate, lock or throw, and it may
// write only to what it owns. Nothing is returned if it cannot be done now, as when the last child has not let go. For
// one calling thread.
std::optional<pid_t> vforkAside(std::function<void()> become);

// If not, a user could trace such a child once it has become that user, and so write to root's memory.
bool keepsSharedMemoryFromUsers();

}  // namespace berth::step
