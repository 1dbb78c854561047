#include "daemons/commands/show/squeue_fields.hpp"

#include <array>

#include "daemons/host/users.hpp"

namespace berth::commands {
namespace {

using R = const JobRow&;
using std::string;
using std::to_string;

string reasonOf(R row) { return string(nameOf(row->state == JobState::kRunning ? Reason::kNone : row->reason)); }

string heldNodes(R row) {
  std::vector<Share> held = row->run ? row->run->shares : std::vector<Share>();
  std::erase_if(held, [&](const Share& share) { return share.isReleased && row->holdsNodes(); });
  return nodeListOf(held);
}

string nodesOrReason(R row) {
  const bool showsNodes =
      row->holdsNodes() || row->state == JobState::kCompleted || (row->run && row->state == JobState::kCancelled);
  return showsNodes ? heldNodes(row) : "(" + reasonOf(row) + ")";
}

int64_t secondsLeft(R row) {
  const Seconds limit = row.request().timeLimit;
  return limit == kUnlimited ? INT64_MAX : static_cast<int64_t>(limit - std::min(limit, row->elapsed(row.now)));
}

int64_t idRank(R row) {
  return static_cast<int64_t>((row->family() << 22) + (row->array ? row->array->lowestTask() : 0));
}

// Slurm's order of states: completing, then pending, then running.
int64_t stateRank(R row) { return row->shownState() == JobState::kCompleting ? -1 : static_cast<int64_t>(row->state); }

template <auto Number>
string numberText(R row) {
  return to_string(Number(row));
}

template <auto Number>
int64_t numberRank(R row) {
  return static_cast<int64_t>(Number(row));
}

template <auto Number>
constexpr Field<JobRow> number(char letter, std::string_view name, std::string_view heading) {
  return {letter, name, heading, numberText<Number>, numberRank<Number>};
}

template <auto Member>
constexpr Field<JobRow> detail(char letter, std::string_view name, std::string_view heading) {
  return {letter, name, heading, [](R row) { return orNull(row.details().*Member); }, nullptr, true};
}

constexpr auto kFields = std::to_array<Field<JobRow>>({
    {'i', "JobArrayID", "JOBID", [](R row) { return row->label(); }, idRank},
    number<[](R row) { return row->id; }>('A', "JobID", "JOBID"),
    number<[](R row) { return row->family(); }>('F', "ArrayJobID", "ARRAY_JOB_ID"),
    {'K', "ArrayTaskID", "ARRAY_TASK_ID", [](R row) { return row->array ? row->array->text() : "N/A"; }},
    {'j', "Name", "NAME", [](R row) { return row->name; }},
    {'u', "UserName", "USER", [](R row) { return row.request().user.name; }},
    number<[](R row) { return row.request().user.uid; }>('U', "UserID", "UID"),
    {'g', "GroupName", "GROUP", [](R row) { return row.group(); }},
    number<[](R row) { return row.request().user.gid; }>('G', "GroupID", "GROUP"),
    {'a', "Account", "ACCOUNT", [](R row) { return orNull(row.request().account); }},
    {'P', "Partition", "PARTITION", [](R row) { return row.partition(); }},
    {'q', "QOS", "QOS", [](R row) { return row.request().qosName(); }},
    {'t', "StateCompact", "ST", [](R row) { return string(abbreviationOf(row->shownState())); }, stateRank},
    {'T', "State", "STATE", [](R row) { return string(nameOf(row->shownState())); }, stateRank},
    {'r', "Reason", "REASON", reasonOf},
    {'R', "ReasonList", "NODELIST(REASON)", nodesOrReason},
    {'E', "Dependency", "DEPENDENCY", [](R row) { return orNull(row->dependency ? row->dependency->text() : ""); }},
    {'p', "Priority", "PRIORITY", [](R row) { return fmt::format("{:.14f}", static_cast<double>(row.priority()) / UINT32_MAX); },
     [](R row) { return row.priority(); }},
    number<[](R row) { return row.priority(); }>('Q', "PriorityLong", "PRIORITY"),
    number<[](R row) { return row.request().nice; }>('y', "Nice", "NICE"),
    {'M', "TimeUsed", "TIME", [](R row) { return formatShortDuration(row->elapsed(row.now)); },
     [](R row) { return static_cast<int64_t>(row->elapsed(row.now)); }},
    {'l', "TimeLimit", "TIME_LIMIT", [](R row) { return limitText(row.request().timeLimit, formatShortDuration); },
     [](R row) { return static_cast<int64_t>((row.request().timeLimit - 1) & INT64_MAX); }},
    {'L', "TimeLeft", "TIME_LEFT",
     [](R row) { return secondsLeft(row) == INT64_MAX ? "UNLIMITED" : formatShortDuration(static_cast<Seconds>(secondsLeft(row))); }, secondsLeft},
    {'V', "SubmitTime", "SUBMIT_TIME", [](R row) { return formatTime(row->submitted); }},
    {0, "EligibleTime", "ELIGIBLE_TIME", [](R row) { return formatTime(row.eligible()); }},
    {'S', "StartTime", "START_TIME", [](R row) { return timeOr(row.expectedStart(), "N/A"); }},
    {'e', "EndTime", "END_TIME", [](R row) { return timeOr(row.expectedEnd(), row->run ? "NONE" : "N/A"); }},
    number<[](R row) { return row.nodes(); }>('D', "NumNodes", "NODES"),
    number<[](R row) { return row.cpus(); }>('C', "NumCPUs", "CPUS"),
    number<[](R row) { return row.shape().taskCount(); }>(0, "NumTasks", "TASKS"),
    number<[](R row) { return std::max<uint64_t>(row.shape().cpusPerTask, 1); }>(0, "cpus-per-task", "CPUS_PER_TASK"),
    number<[](R row) { return row.leastCpus(); }>('c', "MinCpus", "MIN_CPUS"),
    {'m', "MinMemory", "MIN_MEMORY", [](R row) { return row.memoryText(row.leastMemory()); },
     numberRank<[](R row) { return row.leastMemory(); }>},
    {'b', "tres-per-node", "TRES_PER_NODE", [](R row) { return row.gresPerNode(); }},
    {0, "Gres", "TRES_PER_NODE", [](R row) { return row.gresPerNode(); }},
    {0, "tres-alloc", "TRES_ALLOC", [](R row) { return row->run ? row.heldTres() : row.wantedTres(); }},
    {'f', "Feature", "FEATURES", [](R row) { return orNull(row.shape().constraint); }},
    {'h', "OverSubscribe", "OVER_SUBSCRIBE", [](R row) { return string(row.shape().isExclusive ? "NO" : "OK"); }},
    {'n', "ReqNodes", "REQ_NODES", [](R row) { return row.shape().requiredNodes; }},
    {'x', "ExcNodes", "EXC_NODES", [](R row) { return row.shape().excludedNodes; }},
    {'N', "NodeList", "NODELIST", heldNodes},
    {'B', "BatchHost", "EXEC_HOST", [](R row) { return row->run ? row->run->shares.at(0).node : "n/a"; }},
    {'Y', "SchedNodes", "SCHEDNODES", [](R row) { return orNull(row.expectedNodes()); }},
    {'v', "Reservation", "RESERVATION", [](R row) { return orNull(row.request().reservation); }},
    {'W', "Licenses", "LICENSES", [](R row) { return orNull(row.licenses()); }},
    {'d', "MinTmpDisk", "MIN_TMP_DISK", [](R) { return string("0"); }},
    number<[](R row) { return row->restarts; }>(0, "RestartCnt", "RESTART_COUNT"),
    number<[](R row) { return row.request().mayRequeue ? 1 : 0; }>(0, "Requeue", "REQUEUE"),
    number<[](R row) { return row.request().isBatch ? 1 : 0; }>(0, "BatchFlag", "BATCH_FLAG"),
    number<[](R row) { return row->run ? row->run->status : 0; }>(0, "exit_code", "EXIT_CODE"),
    {0, "system_comment", "SYSTEM_COMMENT", [](R row) { return orNull(row->note ? *row->note : ""); }},
    detail<&Details::command>('o', "Command", "COMMAND"),
    detail<&Details::comment>('k', "Comment", "COMMENT"),
    detail<&Details::wckey>('w', "WCKey", "WCKEY"),
    {0, "StdIn", "STDIN", [](R row) { return row.file(0); }, nullptr, true},
    {0, "StdOut", "STDOUT", [](R row) { return row.file(1); }, nullptr, true},
    {0, "StdErr", "STDERR", [](R row) { return row.file(2); }, nullptr, true},
    detail<&Details::workFolder>('Z', "WorkDir", "WORK_DIR"),
});

}  // namespace

std::span<const Field<JobRow>> queueFields() { return kFields; }

}  // namespace berth::commands
