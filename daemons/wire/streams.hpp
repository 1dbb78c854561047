#pragma once

#include "daemons/wire/orders.hpp"

// What passes between srun and the berth-step process that runs a step's tasks on one node.
namespace berth {

// From the keeper, when it starts that process. It comes in a file, to which the process then adds its TaskEvents.
struct StepBrief {
  LaunchStep step;
  Launch launch;
  KeeperSetup setup;
  std::vector<uint32_t> cpus;  // by the system's numbers; empty if tasks are not bound
  std::vector<uint32_t> gpus;  // as CUDA numbers them in the job
  BERTH_FIELDS(step, launch, setup, cpus, gpus)
};

// From the keeper, before it signals the job: a line for srun to show.
struct Notice {
  std::string text;
  BERTH_FIELDS(text)
};

struct WindowSize {
  uint16_t rows = 0;
  uint16_t columns = 0;
  BERTH_FIELDS(rows, columns)
};

// What a task may run on: its own CPUs, or those of the step that share a core, socket or NUMA node with them.
enum class Binding : uint8_t { kNone, kThreads, kCores, kSockets, kNumaNodes };

struct TaskSetup {
  static constexpr uint64_t kAllTasks = UINT32_MAX;
  static constexpr uint64_t kNoTask = kAllTasks - 1;

  Words arguments;
  Context context;
  std::string workFolder;
  std::string nodeList;
  std::vector<uint32_t> nodeOfTask;
  uint64_t cpusPerTask = 0;
  uint64_t namedCpusPerTask = 0;
  uint64_t gpusPerTask = 0;
  bool hidesGpus = false;
  Megabytes memoryLimit = 0;
  // Name patterns for the nodes to open. Where one is empty, srun carries the stream.
  Words files;
  bool appends = false;
  uint64_t inputTask = 0;
  bool isUnbuffered = false;
  std::optional<WindowSize> terminal;  // for task 0
  std::string mpi;
  std::string name;  // in place of the job's
  Binding binding = Binding::kNone;
  bool usesWholeCores = false;
  bool bindsMemory = false;
  BERTH_FIELDS(arguments, context, workFolder, nodeList, nodeOfTask, cpusPerTask, namedCpusPerTask, gpusPerTask,
               hidesGpus, memoryLimit, files, appends, inputTask, isUnbuffered, terminal, mpi, name, binding,
               usesWholeCores, bindsMemory)
};

// Empty at the end.
struct Input {
  std::string bytes;
  BERTH_FIELDS(bytes)
};

// srun sends no more input until every node has answered the last.
struct InputTaken {
  bool wantsMore = false;
  BERTH_FIELDS(wantsMore)
};

struct NodeDone {
  BERTH_FIELDS()
};

struct Output {
  uint32_t task = 0;
  bool isError = false;
  std::string bytes;
  BERTH_FIELDS(task, isError, bytes)
};

struct TaskExit {
  uint32_t task = 0;
  int32_t status = 0;
  BERTH_FIELDS(task, status)
};

// MPI's barrier. Once every node has sent one, each gets all their bytes.
struct Fence {
  std::string bytes;
  BERTH_FIELDS(bytes)
};

// A node asks srun to end the whole step.
struct Abort {
  int32_t code = 0;
  std::string message;
  BERTH_FIELDS(code, message)
};

// From berth-pmix: what each of the node's tasks needs in its environment.
struct TaskEnvironments {
  Words packed;
  BERTH_FIELDS(packed)
};

using StreamMessage = std::variant<Unknown, StepBrief, Notice, TaskSetup, Input, Output, TaskExit, Signal, WindowSize,
                                   Fence, Abort, TaskEnvironments, InputTaken, NodeDone>;

}  // namespace berth
