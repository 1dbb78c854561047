#pragma once

#include "daemons/wire/streams.hpp"

// Which of a step's CPUs, and whose memory, each of its tasks gets. All numbers are the system's.
namespace berth::step {

// The nth of equal parts, going round again if there are too few. All, if the size is zero.
std::vector<uint32_t> slice(const std::vector<uint32_t>& all, size_t nth, size_t size);

// The CPUs of the step's nth task on this node.
std::vector<uint32_t> cpusOfTask(const std::vector<uint32_t>& cpus, const std::vector<CpuPlace>& places,
                                 const TaskSetup& setup, size_t nth);
std::vector<uint32_t> numaNodesOf(const std::vector<uint32_t>& cpus, const std::vector<CpuPlace>& places);

}  // namespace berth::step
