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
    {"sstat", sstat, "Show what a running job has used"},
    {"seff", seff, "Show a job's efficiency, and what to ask for"},
    {"sreport", sreport, "Sum up usage by user and account"},
    {"sh5util", [](const Arguments& arguments) { return handOver("berth-profile", "sh5util", arguments); },
     "Merge a job's profile, or extract from it"},
    {"report", [](const Arguments& arguments) { return handOver("berth-profile", "report", arguments); },
     "Write a page with plots of a job"},
    {"why", why, "Say why a job waits, and what would start it"},
    {"sprio", sprio, "List the terms of waiting jobs' priorities"},
    {"sshare", sshare, "List fair-share usage and targets"},
    {"sacctmgr", sacctmgr, "List and change accounts, QOS and limits"},
    {"sinfo", sinfo, "List partitions and nodes"},
    {"scancel", scancel, "Cancel or signal jobs"},
    {"scontrol", scontrol, "Show and change jobs, nodes and the cluster"},
    {"simulate",
     [](const Arguments& arguments) {
       replaceWith(Arguments{siblingProgram("berth-simulate")} + arguments);
       return 1;
     },
     "Replay a trace of jobs under some policies"},
    {"config", config, "List, compare and restore revisions of berth.conf"},
    {"import", importFiles, "Make a berth.conf from Slurm's, Maui's, LSF's or PBS's files"},
    {"inventory", [](const Arguments& arguments) { return handOver("berth-agent", "inventory", arguments); },
     "Print the vnodes that this host would serve"},
    {"vnodes", vnodes, "Show or change how hosts are divided into vnodes"},
    {"invite", invite, "Let hosts join the cluster"},
    {"enrol", [](const Arguments& arguments) { return handOver("berth-agent", "enrol", arguments); },
     "Join this host to a cluster"},
    {"backup", [](const Arguments& arguments) { return handOver("berth-controller", "backup", arguments); },
     "Copy the job database, while the cluster runs"},
    {"move-database",
     [](const Arguments& arguments) { return handOver("berth-controller", "move-database", arguments); },
     "Move it from SQLite to PostgreSQL"},
    {"rotate", rotate, "Have hosts change their keys"},
    {"revoke", revoke, "Shut hosts out"},
    {"qsub", qsub, "Submit a PBS script", 2},
    {"qstat", qstat, "List jobs and queues as PBS does", 2},
    {"qdel", qdel, "Cancel jobs as in PBS", 2},
    {"pbsnodes", pbsnodes, "Show vnodes as PBS does, or take them offline"},
    {"qmgr", qmgr, "Create, delete, set and list nodes as in PBS"},
    {"bsub", bsub, "Submit an LSF job", 255},
    {"bjobs", bjobs, "List jobs as LSF does", 255},
    {"bkill", bkill, "Cancel or signal jobs as in LSF", 255},
    {"bqueues", bqueues, "List queues as LSF does", 255},
    {"bhosts", bhosts, "List hosts as LSF does", 255},
    {"badmin", badmin, "Open and close hosts, and reconfigure, as in LSF", 255},
    {"lsadmin", lsadmin, "Restart agents as in LSF", 255},
    {"showq", showq, "List jobs as Maui does"},
    {"diagnose", diagnose, "Show fair share as Maui does"},
});

}  // namespace
}  // namespace berth::commands

int main(int count, char** words) { return berth::commands::runProgram(berth::commands::kEntries, count, words); }
