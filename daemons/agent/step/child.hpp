#pragma once

#include <array>

#include "daemons/host/users.hpp"
#include "daemons/model/job_environment.hpp"

namespace berth::step {

// The status of a job that could not start, as in Slurm.
constexpr int kLaunchFailure = 53;

// All that happens between fork and exec, in this order. The files are opened only once the child is the user.
struct ChildPlan {
  fs::path cgroup;
  std::vector<uint32_t> cpus;
  std::vector<uint32_t> numaNodes;  // the only ones that its memory comes from
  std::vector<Limit> limits;
  std::optional<Account> user;  // with the job's group as its own
  std::vector<uint32_t> groups;
  uint32_t umask = 022;
  std::array<int, 4> descriptors = {-1, -1, -1,
                                    -1};  // each becomes the one of its place; a standard one is else /dev/null
  std::array<std::string, 3> files;       // in place of those
  bool appends = false;
  bool takesTerminal = false;
  std::string folder = "/";
  std::string message;  // for standard error, in place of a program
  Arguments arguments;
  std::string title;  // in place of the first of them, for ps
  Environment environment;
  bool learnsOwnId = false;  // as SLURM_TASK_PID

  int gate = -1;        // it waits to read the id of its ALPS reservation here
  int complaints = -1;  // why it could not start goes here, as well as to its standard error
};

// In a session of its own. A program without a / is looked for on its own PATH.
pid_t spawn(ChildPlan plan);
// The same, for a process that does it for job after job.
pid_t spawnCheaply(ChildPlan plan);

// So that no signal for a job ends the process that watches over it. Children start with none blocked or ignored.
void blockSignals();

// Both ends are closed on exec. Only the one that is named does not block.
enum class OwnEnd : uint8_t { kReading, kWriting };
std::pair<File, File> makePipe(OwnEnd own);

}  // namespace berth::step
