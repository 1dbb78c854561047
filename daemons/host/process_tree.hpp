#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "daemons/model/units.hpp"

// A process that has called adoptOrphans() stays the ancestor of all that it starts, however often they fork.
namespace berth {

void adoptOrphans();
bool hasChildren();

std::vector<pid_t> childrenOf(pid_t parent);
std::vector<pid_t> descendantsOf(pid_t ancestor);
void signalAll(const std::vector<pid_t>& processes, int signal);

// Kills this process's children, whose ids cannot have been reused, with their process groups. Their own children
// then become its children, so call it until none is left.
void killChildren(const std::function<bool(pid_t)>& isSpared = {});

struct Session {
  pid_t leader = 0;
  uint64_t since = 0;  // in seconds after the boot; a leader that started later is another process
};

// Kills every process that started with this NAME=VALUE in its environment, or is in that session, with its
// descendants.
void killMarked(const std::string& mark, Session session = {});

// Whether their memory is over the limit, with each shared page counted once.
bool useMoreThan(const std::vector<pid_t>& processes, Megabytes limit);

// The same, with what they have in swap. If they have none, it is false.
bool swapToMoreThan(const std::vector<pid_t>& processes, Megabytes limit);
// What the host could give to a new process without swapping.
Megabytes availableMemory();

// As a shell gives it.
int exitCodeOf(int status);

}  // namespace berth
