#include <array>

#include "daemons/commands/show/fields.hpp"
#include "daemons/host/users.hpp"

namespace berth::commands {
namespace {

using R = const JobRow&;
using std::string;
using std::to_string;

// A job that is still giving back its nodes has not ended.
string stateOf(R row) {
  if (row->holdsNodes()) {
    return row->isSuspended() ? "SUSPENDED" : "RUNNING";
  }
  return string(nameOf(row->state)) + (row->state == JobState::kCancelled && row->cancelledBy
                                           ? fmt::format(" by {}", row->cancelledBy.value_or(0))
                                           : "");
}

// As in Slurm, the signal with which the cluster stopped a job is not its exit code.
string exitCodeOf(R row) {
  const string code = row.exitCode();
  if (row->state == JobState::kOutOfMemory) {
    return "0:125";
  }
  return row->state == JobState::kFailed || !code.starts_with("0:") ? code : "0:0";
}

string cpusOf(R row) { return to_string(row.cpus()); }
string nodesOf(R row) { return to_string(row.nodes()); }

constexpr auto kFields = std::to_array<RecordField>({
    {"Account", 10, [](R row) { return row.request().account; }},
    {"AllocCPUS", 10, cpusOf},
    {"AllocNodes", 10, nodesOf},
    {"AllocTRES", 10, [](R row) { return row.heldTres(true); }},
    {"Comment", 14, [](R row) { return row.details().comment; }},
    {"Constraints", 19, [](R row) { return row.shape().constraint; }},
    {"CPUTime", 10, [](R row) { return formatDuration(row.cpus() * row->elapsed(row.now)); }},
    {"CPUTimeRAW", 10, [](R row) { return to_string(row.cpus() * row->elapsed(row.now)); }},
    {"Elapsed", 10, [](R row) { return formatDuration(row->elapsed(row.now)); }},
    {"ElapsedRaw", 10, [](R row) { return to_string(row->elapsed(row.now)); }},
    {"Eligible", 19, [](R row) { return formatTime(row.eligible()); }},
    {"End", 19, [](R row) { return timeOr(row->holdsNodes() ? 0 : row->ended, "Unknown"); }},
    {"ExitCode", 8, exitCodeOf},
    {"GID", 6, [](R row) { return to_string(row.request().user.gid); }},
    {"Group", 9, [](R row) { return groupName(row.request().user.gid); }},
    {"JobID", -12, [](R row) { return row->label(); }},
    {"JobIDRaw", -12, [](R row) { return to_string(row->id); }},
    {"JobName", 10, [](R row) { return row->name; }},
    {"NCPUS", 10, cpusOf},
    {"NNodes", 8, nodesOf},
    {"NodeList", 15, [](R row) { return row->run ? row.nodeList() : "None assigned"; }},
    {"Partition", 10, [](R row) { return row.partition(); }},
    {"PreemptedBy", 11, [](R row) { return row.preemptor(); }},
    {"Priority", 10, [](R row) { return to_string(row.priority()); }},
    {"QOS", 10, [](R row) { return row.request().qosName(); }},
    {"Reason", 22,
     [](R row) {
       return string(nameOf(row->ended == 0 || row->reason == Reason::kLaunchFailure ? row->reason : Reason::kNone));
     }},
    {"ReqCPUS", 8, [](R row) { return to_string(row.shape().cpuCount()); }},
    {"ReqMem", 10, [](R row) { return row.memoryText(row.wantedMemory()); }},
    {"ReqNodes", 8, [](R row) { return to_string(row.shape().fewestNodes()); }},
    {"ReqTRES", 10, [](R row) { return row.wantedTres(true); }},
    {"Reservation", 20, [](R row) { return row.request().reservation; }},
    {"Restarts", 8, [](R row) { return to_string(row->restarts); }},
    {"Start", 19, [](R row) { return timeOr(row.start(), "Unknown"); }},
    {"State", 10, stateOf},
    {"Submit", 19, [](R row) { return formatTime(row->submitted); }},
    {"Suspended", 10, [](R row) { return formatDuration(row.suspended()); }},
    {"SystemComment", 15, [](R row) { return row->note ? *row->note : ""; }},
    {"Timelimit", 10, [](R row) { return limitText(row.request().timeLimit, formatDuration); }},
    {"TimelimitRaw", 10,
     [](R row) { return limitText(row.request().timeLimit, [](Seconds limit) { return to_string(limit / 60); }); }},
    {"UID", 6, [](R row) { return to_string(row.request().user.uid); }},
    {"User", 9, [](R row) { return row.request().user.name; }},
    {"WCKey", 10, [](R row) { return row.details().wckey; }},
    {"WorkDir", 20, [](R row) { return row.details().workFolder; }},
});

}  // namespace

std::span<const RecordField> recordFields() { return kFields; }

}  // namespace berth::commands
