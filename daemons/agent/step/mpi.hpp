#pragma once

#include "daemons/agent/step/task_streams.hpp"

namespace berth::step {

// Lets the MPI library in a node's tasks find the step's other tasks.
class Mpi {
 public:
  Mpi() = default;
  Mpi(const Mpi&) = delete;
  Mpi& operator=(const Mpi&) = delete;
  virtual ~Mpi() = default;

  // Adds what a task needs to its plan. A file that it returns is to be closed once the task has started.
  virtual File connect(size_t local, uint32_t task, ChildPlan& plan) = 0;
  virtual void onFence(const Fence& all) = 0;
};

// The arguments outlive the result.
std::unique_ptr<Mpi> startPmi(const StepBrief& brief, const TaskSetup& setup, Send send);
std::unique_ptr<Mpi> startPmix(const StepBrief& brief, const TaskSetup& setup, Send send);

// Null for none.
inline std::unique_ptr<Mpi> startMpi(const StepBrief& brief, const TaskSetup& setup, Send send) {
  if (setup.mpi == "pmi2") {
    return startPmi(brief, setup, std::move(send));
  }
  return setup.mpi == "pmix" ? startPmix(brief, setup, std::move(send)) : nullptr;
}

}  // namespace berth::step
