#pragma once

namespace berth::step {

// Runs one step's tasks on this node, as the job's user, and carries their streams to and from srun. Descriptor 3 has
// its StepBrief, and standard input brings the keeper's notices.
void runTasks();

}  // namespace berth::step
