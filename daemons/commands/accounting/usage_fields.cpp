// A figure that was not measured is empty, and never 0.
#include <array>

#include "daemons/commands/accounting/record_fields.hpp"

namespace berth::commands {
namespace {

using R = const RecordRow&;
using T = TaskFigures;
using N = NodeFigures;
using std::string;
using std::to_string;

constexpr std::string_view kUnits = "KMGT";
constexpr uint64_t kMillion = 1'000'000;

string inUnit(uint64_t bytes, char unit) {
  const uint64_t size = uint64_t{1} << (10 * (kUnits.find(unit) + 1));
  if (bytes == 0) {
    return "0";
  }
  return bytes % size == 0 ? fmt::format("{}{}", bytes / size, unit)
                           : fmt::format("{:.2f}{}", static_cast<double>(bytes) / static_cast<double>(size), unit);
}

string memory(R row, uint64_t bytes) { return inUnit(bytes >> 10 << 10, row.unit == 0 ? 'K' : row.unit); }
string traffic(R row, uint64_t bytes) { return inUnit(bytes, row.unit == 0 ? 'M' : row.unit); }
string count(R, uint64_t number) { return to_string(number); }
string duration(R, uint64_t microseconds) { return formatDuration(microseconds / kMillion); }
string rawJoules(R, uint64_t microjoules) { return to_string((microjoules + (kMillion / 2)) / kMillion); }

string joules(R row, uint64_t microjoules) {
  double amount = static_cast<double>(microjoules) / 1e6;
  size_t power = 0;
  for (; amount >= 1000 && power < kUnits.size(); ++power) {
    amount /= 1000;
  }
  return power == 0 ? rawJoules(row, microjoules) : fmt::format("{:.2f}{}", amount, kUnits[power - 1]);
}

// As in 2-01:00:00, 01:00:00 and 01:02.345
string formatCpuTime(uint64_t microseconds) {
  const Seconds seconds = microseconds / kMillion;
  return seconds >= 3600 || microseconds == 0
             ? formatDuration(seconds)
             : fmt::format("{:02}:{:02}.{:03}", seconds / 60, seconds % 60, microseconds / 1000 % 1000);
}

using Format = string (*)(R, uint64_t);

template <Extent T::* kMeasure, Format kFormat>
string extreme(R row) {
  const TaskFigures* tasks = row.tasks();
  return tasks != nullptr ? kFormat(row, (tasks->*kMeasure).extreme) : "";
}

template <Extent T::* kMeasure, Format kFormat>
string average(R row) {
  const TaskFigures* tasks = row.tasks();
  return tasks != nullptr ? kFormat(row, (tasks->*kMeasure).sum / tasks->count) : "";
}

template <Extent T::* kMeasure>
string node(R row) {
  const TaskFigures* tasks = row.tasks();
  const uint32_t share = tasks != nullptr ? (tasks->*kMeasure).share : UINT32_MAX;
  return row->run && share < row->run->shares.size() ? row->run->shares[share].node : "";
}

template <Extent T::* kMeasure>
string task(R row) {
  const TaskFigures* tasks = row.tasks();
  return tasks != nullptr ? to_string((tasks->*kMeasure).task) : "";
}

// Only a sample shows a task's address space.
template <string (*kText)(R)>
string ifSampled(R row) {
  const TaskFigures* tasks = row.tasks();
  return tasks != nullptr && tasks->mapped.extreme > 0 ? kText(row) : "";
}

template <std::optional<uint64_t> N::* kCounter, Format kFormat>
string counter(R row) {
  const std::optional<uint64_t> value = row.used() != nullptr ? row.used()->nodes.*kCounter : std::nullopt;
  return value ? kFormat(row, *value) : "";
}

template <bool kWithUser, bool kWithSystem>
string cpuTime(R row) {
  const Consumption* used = row.used();
  if (used == nullptr || used->tasks.count == 0) {
    return row->run ? "" : formatCpuTime(0);
  }
  return formatCpuTime((kWithUser ? used->userTime : 0) + (kWithSystem ? used->systemTime : 0));
}

string peakMemory(R row) {
  return row.used() != nullptr && row.used()->peakMemory.extreme > 0 ? memory(row, row.used()->peakMemory.extreme) : "";
}

string notes(R row) {
  const Consumption* used = row.used();
  if (used == nullptr || !used->nodes.isShared) {
    return used == nullptr ? "" : printable(used->gap);
  }
  return "shared node" + (used->gap.empty() ? "" : "; " + printable(used->gap));
}

enum class Summary : uint8_t { kSum, kAverage, kExtreme };

template <Summary kSummary>
uint64_t summarise(const TaskFigures& tasks, const Extent& extent) {
  return kSummary == Summary::kExtreme ? extent.extreme : extent.sum / (kSummary == Summary::kSum ? 1 : tasks.count);
}

// The most CPU time of a task is not kept.
template <Summary kSummary>
string tresIn(R row) {
  const TaskFigures* tasks = row.tasks();
  if (tasks == nullptr) {
    return "";
  }
  const auto of = [&](const Extent& extent) { return summarise<kSummary>(*tasks, extent); };
  const string energy = kSummary == Summary::kSum ? counter<&N::energy, rawJoules>(row) : "";
  return fmt::format("{}{}fs/disk={},mem={},pages={}{}",
                     kSummary == Summary::kExtreme ? "" : "cpu=" + duration(row, of(tasks->cpu)) + ",",
                     energy.empty() ? "" : "energy=" + energy + ",", of(tasks->read), memory(row, of(tasks->resident)),
                     of(tasks->faults), tasks->mapped.extreme == 0 ? "" : ",vmem=" + memory(row, of(tasks->mapped)));
}

template <Summary kSummary>
string tresOut(R row) {
  const TaskFigures* tasks = row.tasks();
  return tasks != nullptr ? fmt::format("fs/disk={}", summarise<kSummary>(*tasks, tasks->written)) : "";
}

constexpr auto kFields = std::to_array<RecordField>({
    {"AveCPU", 10, average<&T::cpu, duration>},
    {"AveDiskRead", 14, average<&T::read, traffic>},
    {"AveDiskWrite", 14, average<&T::written, traffic>},
    {"AvePages", 10, average<&T::faults, count>},
    {"AveRSS", 10, average<&T::resident, memory>},
    {"AveVMSize", 10, ifSampled<average<&T::mapped, memory>>},
    {"ConsumedEnergy", 14, counter<&N::energy, joules>},
    {"ConsumedEnergyRaw", 17, counter<&N::energy, rawJoules>},
    {"MaxDiskRead", 12, extreme<&T::read, traffic>},
    {"MaxDiskReadNode", 15, node<&T::read>},
    {"MaxDiskReadTask", 15, task<&T::read>},
    {"MaxDiskWrite", 12, extreme<&T::written, traffic>},
    {"MaxDiskWriteNode", 16, node<&T::written>},
    {"MaxDiskWriteTask", 16, task<&T::written>},
    {"MaxPages", 8, extreme<&T::faults, count>},
    {"MaxPagesNode", 12, node<&T::faults>},
    {"MaxPagesTask", 14, task<&T::faults>},
    {"MaxRSS", 10, extreme<&T::resident, memory>},
    {"MaxRSSNode", 10, node<&T::resident>},
    {"MaxRSSTask", 10, task<&T::resident>},
    {"MaxVMSize", 10, ifSampled<extreme<&T::mapped, memory>>},
    {"MaxVMSizeNode", 14, ifSampled<node<&T::mapped>>},
    {"MaxVMSizeTask", 14, ifSampled<task<&T::mapped>>},
    {"MinCPU", 10, extreme<&T::cpu, duration>},
    {"MinCPUNode", 10, node<&T::cpu>},
    {"MinCPUTask", 10, task<&T::cpu>},
    {"NodeFSRead", 12, counter<&N::filesystemRead, traffic>},
    {"NodeFSWrite", 12, counter<&N::filesystemWritten, traffic>},
    {"NodeNetIn", 12, counter<&N::networkIn, traffic>},
    {"NodeNetOut", 12, counter<&N::networkOut, traffic>},
    {"NTasks", 8, [](R row) { return row.step != nullptr ? to_string(row.step->tasks) : ""; }},
    {"PeakMemory", 10, peakMemory},
    {"SystemCPU", 10, cpuTime<false, true>},
    {"TotalCPU", 10, cpuTime<true, true>},
    {"TRESUsageInAve", 14, tresIn<Summary::kAverage>},
    {"TRESUsageInMax", 14, tresIn<Summary::kExtreme>},
    {"TRESUsageInTot", 14, tresIn<Summary::kSum>},
    {"TRESUsageOutAve", 15, tresOut<Summary::kAverage>},
    {"TRESUsageOutMax", 15, tresOut<Summary::kExtreme>},
    {"TRESUsageOutTot", 15, tresOut<Summary::kSum>},
    {"UsageNotes", -30, notes},
    {"UserCPU", 10, cpuTime<true, false>},
});

char parseUnit(std::string_view text) {
  if (text.size() != 1 || !kUnits.contains(toUpper(text)[0])) {
    throw Error("write K, M, G or T");
  }
  return toUpper(text)[0];
}

}  // namespace

const Consumption* RecordRow::used() const {
  if (step != nullptr) {
    return step->used.get();
  }
  return job->run ? job->run->used.get() : nullptr;
}

const TaskFigures* RecordRow::tasks() const {
  return (step != nullptr || standsAlone) && used() != nullptr && used()->tasks.count > 0 ? &used()->tasks : nullptr;
}

std::span<const RecordField> usageFields() { return kFields; }

Flags unitFlags(char& unit) {
  return {{"units", 0, "K|M|G|T", "Show sizes in this unit", store(unit, parseUnit)},
          {"noconvert", 0, "", "In M", [&](const std::string&) { unit = 'M'; }}};
}

}  // namespace berth::commands
