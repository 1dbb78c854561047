#include <array>

#include "daemons/commands/program.hpp"
#include "daemons/host/places.hpp"

namespace berth::commands {
namespace {

int handOver(const char* program, const char* command, const Arguments& arguments) {
  replaceWith(Arguments{siblingProgram(program), command} + arguments);
}

constexpr auto kEntries = std::to_array<Entry>({
    {"up", up, "Run a private cluster on this host"},
    {"sbatch", sbatch, "Submit a job script", 255},
    {"srun", [](const Arguments& arguments) { return handOver("berth-run", "srun", arguments); },
     "Run tasks, in a new job or in this one"},
    {"salloc", [](const Arguments& arguments) { return handOver("berth-run", "salloc", arguments); },
     "Hold nodes for a command or a shell"},
    {"squeue", squeue, "List the jobs that wait or run"},
    {"sacct", sacct, "List the records of jobs"},
    {"sacctmgr", sacctmgr, "List the accounts that a user's jobs have named"},
    {"sinfo", sinfo, "List partitions and nodes"},
    {"scancel", scancel, "Cancel or signal jobs"},
    {"scontrol", scontrol, "Show and change jobs, nodes and the cluster"},
    {"invite", invite, "Let hosts join the cluster"},
    {"enrol", [](const Arguments& arguments) { return handOver("berth-agent", "enrol", arguments); },
     "Join this host to a cluster"},
    {"rotate", rotate, "Have hosts change their keys"},
    {"revoke", revoke, "Shut hosts out"},
});

}  // namespace
}  // namespace berth::commands

int main(int count, char** words) { return berth::commands::runProgram(berth::commands::kEntries, count, words); }
