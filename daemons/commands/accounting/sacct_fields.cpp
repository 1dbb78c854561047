#include <array>

#include "daemons/commands/accounting/record_fields.hpp"
#include "daemons/host/users.hpp"

namespace berth::commands {
namespace {

using R = const RecordRow&;
using std::string;
using std::to_string;

// A job that is still giving back its nodes has not ended.
string stateOf(R row) {
  if (row.step != nullptr) {
    return string(nameOf(row.step->state));
  }
  if (row->holdsNodes()) {
    return row->isSuspended() ? "SUSPENDED" : "RUNNING";
  }
  return string(nameOf(row->state)) + (row->state == JobState::kCancelled && row->cancelledBy
                                           ? fmt::format(" by {}", row->cancelledBy.value_or(0))
                                           : "");
}

// As in Slurm, the signal with which the cluster stopped a job is not its exit code.
string exitCodeOf(R row) {
  if ((row.step != nullptr ? row.step->state : row->state) == JobState::kOutOfMemory) {
    return "0:125";
  }
  if (row.step != nullptr) {
    return formatExitCode(row.step->status);
  }
  const string code = row.exitCode();
  return row->state == JobState::kFailed || !code.starts_with("0:") ? code : "0:0";
}

uint64_t cpuCount(R row) { return row.step != nullptr ? row.step->cpus : row.cpus(); }
string cpusOf(R row) { return to_string(cpuCount(row)); }
string nodesOf(R row) { return to_string(row.step != nullptr ? row.step->nodeCount : row.nodes()); }
string stepSuffix(R row) { return row.step != nullptr ? "." + nameOfStep(row.step->id) : ""; }

string endOf(R row) {
  const Time ofJob = row->holdsNodes() ? 0 : row->ended;
  return timeOr(row.step != nullptr ? row.step->ended : ofJob, "Unknown");
}

string nodeListOf(R row) {
  if (row.step != nullptr) {
    return row.step->nodes;
  }
  return row->run ? row.nodeList() : "None assigned";
}

string heldTres(R row) {
  return row.step != nullptr ? fmt::format("cpu={},node={}", row.step->cpus, row.step->nodeCount) : row.heldTres(true);
}

// As in Slurm, a step's line leaves these to its job's.
constexpr auto kOfJobsOnly = std::to_array<std::string_view>(
    {"Comment", "Constraints", "GID", "Group", "Partition", "PreemptedBy", "Priority", "QOS", "Reason", "ReqMem",
     "ReqTRES", "Reservation", "SystemComment", "Timelimit", "TimelimitRaw", "UID", "User", "WCKey", "WorkDir"});

constexpr auto kFields = std::to_array<RecordField>({
    {"Account", 10, [](R row) { return row.request().account; }},
    {"AllocCPUS", 10, cpusOf},
    {"AllocNodes", 10, nodesOf},
    {"AllocTRES", 10, heldTres},
    {"Comment", 14, [](R row) { return row.details().comment; }},
    {"Constraints", 19, [](R row) { return row.shape().constraint; }},
    {"CPUTime", 10, [](R row) { return formatDuration(cpuCount(row) * row.elapsed()); }},
    {"CPUTimeRAW", 10, [](R row) { return to_string(cpuCount(row) * row.elapsed()); }},
    {"Elapsed", 10, [](R row) { return formatDuration(row.elapsed()); }},
    {"ElapsedRaw", 10, [](R row) { return to_string(row.elapsed()); }},
    {"Eligible", 19, [](R row) { return formatTime(row.eligible()); }},
    {"End", 19, endOf},
    {"ExitCode", 8, exitCodeOf},
    {"GID", 6, [](R row) { return to_string(row.request().user.gid); }},
    {"Group", 9, [](R row) { return row.group(); }},
    {"JobID", -12, [](R row) { return row->label() + stepSuffix(row); }},
    {"JobIDRaw", -12, [](R row) { return to_string(row->id) + stepSuffix(row); }},
    {"JobName", 10, [](R row) { return row.step != nullptr ? row.step->name : row->name; }},
    {"NCPUS", 10, cpusOf},
    {"NNodes", 8, nodesOf},
    {"NodeList", 15, nodeListOf},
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
    {"Start", 19, [](R row) { return timeOr(row.step != nullptr ? row.step->start : row.start(), "Unknown"); }},
    {"State", 10, stateOf},
    {"Submit", 19, [](R row) { return formatTime(row.step != nullptr ? row.step->start : row->submitted); }},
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

Seconds RecordRow::elapsed() const {
  if (step == nullptr || step->id == kBatchStep) {
    return job->elapsed(now);
  }
  return static_cast<Seconds>(std::max<Time>((step->ended != 0 ? step->ended : now) - step->start, 0));
}

std::span<const RecordField> recordFields() {
  static const std::vector<RecordField> all = [] {
    std::vector<RecordField> fields(kFields.begin(), kFields.end());
    for (RecordField& field : fields) {
      if (std::ranges::contains(kOfJobsOnly, field.name)) {
        field.isShown = [](R row) { return row.step == nullptr; };
      }
    }
    fields.append_range(usageFields());
    return fields;
  }();
  return all;
}

}  // namespace berth::commands
