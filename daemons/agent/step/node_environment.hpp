#pragma once

#include "daemons/agent/step/child.hpp"
#include "daemons/wire/orders.hpp"

namespace berth::step {

// As kAttemptVariable marks an attempt's processes, this marks a step's, so that they can be found even if the one that
// watches them dies.
constexpr const char* kStepVariable = "BERTH_STEP";
std::string attemptMark(const KeeperSetup& setup, const Attempt& attempt);
// The file of a PBS or LSF job's hosts lies beside its script, which is at its mark.
inline std::string hostFileOf(const std::string& script) { return script + ".hosts"; }
void removeScript(const std::string& script);
// How the paths of an attempt's folders in shared memory begin. A step that is killed cannot remove its own.
std::string sharedMemoryStem(const std::string& mark);
void removeSharedMemory(const std::string& mark);
std::string stepMark(const KeeperSetup& setup, const Attempt& attempt, uint32_t step);

// The name of its script and of its cgroup.
std::string attemptName(const std::string& node, const Attempt& attempt);

// The system's numbers for some of the node's CPUs.
std::vector<uint32_t> systemCpus(const KeeperSetup& setup, const IndexSet& cpus);

// As in 0,1,2, with no ranges.
std::string commaList(const std::vector<uint32_t>& numbers);

// Gives a job's process the submitter's context, with the job's and the node's variables on top.
void inherit(ChildPlan& plan, const Context& context, const KeeperSetup& setup, const Launch& launch);

// `gpus` are as CUDA numbers them.
void showGpus(Environment& environment, const std::vector<uint32_t>& gpus, const KeeperSetup& setup);

}  // namespace berth::step
