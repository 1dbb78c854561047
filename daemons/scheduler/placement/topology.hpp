#pragma once

#include "daemons/model/node.hpp"

// Which of a node's CPUs a job gets. They are numbered so that those of a core, a NUMA node and a socket lie together.
namespace berth::sched {

// The CPUs of those cores that are wholly among them.
IndexSet wholeCores(const IndexSet& cpus, const Hardware& hardware);

// How many tasks of that size fit, with at most so many in each socket.
uint64_t tasksInSockets(const IndexSet& cpus, const Hardware& hardware, uint64_t size, uint64_t most);
IndexSet pickBySocket(const IndexSet& cpus, const Hardware& hardware, uint64_t size, uint64_t most, uint64_t tasks);

// In as few sockets, NUMA nodes and cores as will do. It keeps the largest free ones whole.
IndexSet pickCompactly(const IndexSet& cpus, const Hardware& hardware, uint64_t count);

}  // namespace berth::sched
