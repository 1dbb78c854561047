#include "daemons/commands/accounting/efficiency.hpp"

#include <cmath>

#include "daemons/commands/accounting/history.hpp"
#include "daemons/commands/accounting/record_fields.hpp"
#include "daemons/model/wait_status.hpp"

namespace berth::commands {
namespace {

using Lines = std::vector<std::pair<std::string, std::string>>;

constexpr double kMemoryMargin = 1.2;
constexpr double kTimeMargin = 1.25;
constexpr double kBusyEnough = 0.75;  // of a task's CPUs

double real(uint64_t number) { return static_cast<double>(number); }

std::string formatSize(uint64_t bytes) {
  constexpr std::string_view kUnits = "MGT";
  double size = real(bytes) / (1 << 20);
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) {
    size /= 1024;
  }
  return fmt::format("{:.2f} {}B", size, kUnits[unit]);
}

// With the steps that are running. Their peaks are added, since they run side by side.
Consumption usedSoFar(Client& client, const Job& job) {
  Consumption used = job.run->used ? *job.run->used : Consumption();
  uint64_t peak = 0;
  for (const StepRecord& step : job.holdsNodes() ? measureSteps(client, job.id) : std::vector<StepRecord>()) {
    if (step.used) {
      used.add({step.used->userTime, step.used->systemTime, step.used->tasks, step.used->peakMemory});
      peak += step.used->peakMemory.extreme;
    }
  }
  used.peakMemory.extreme = std::max({used.peakMemory.extreme, peak, used.tasks.resident.extreme});
  used.peakMemory.sum = std::max(used.peakMemory.sum, used.peakMemory.extreme);
  return used;
}

// Up to two significant digits, in M or, from 10G, in G.
Megabytes roundedUp(double megabytes) {
  const double unit = megabytes > 10'000 ? 1024 : 1;
  const double step =
      unit * std::max(std::pow(10, std::floor(std::log10(megabytes / unit)) - 1), unit > 1 ? 1.0 : 10.0);
  return static_cast<Megabytes>(std::ceil(megabytes / step) * step);
}

// A job that was stopped at a limit has not shown what it needs, so it gets twice that, and no less of anything else.
std::string suggestion(const Job& job, const Consumption& used, Seconds elapsed, Megabytes mostMemory) {
  const Request& request = *job.request;
  const Megabytes enough = roundedUp(std::max(real(used.peakMemory.extreme) / (1 << 20) * kMemoryMargin, 50.0));
  if (job.state == JobState::kOutOfMemory && mostMemory > 0) {
    return fmt::format("--mem={} (it ran out of memory)", formatMemory(std::max(2 * mostMemory, enough)));
  }
  if (job.state == JobState::kTimeout) {
    return fmt::format("--time={} (it ran out of time)", formatDuration(2 * request.timeLimit));
  }
  if (job.shownState() != JobState::kCompleted) {
    return "none, since the job has not run to a good end";
  }
  if (used.lacksSamples) {
    return "none, since samples of its memory are missing";
  }
  const uint64_t perTask = std::max<uint64_t>(request.shape.cpusPerTask, 1);
  const double busy = real(used.cpuTime()) / 1e6 / real(std::max<Seconds>(elapsed, 1)) / real(job.run->cpus());
  const auto needed = static_cast<uint64_t>(std::max(std::ceil(busy * real(perTask) / 0.9), 1.0));
  const auto minutes = static_cast<Seconds>(std::ceil(real(elapsed) * kTimeMargin / 60)) + 1;
  return fmt::format("{}--mem={} --time={}",
                     busy < kBusyEnough && needed < perTask ? fmt::format("--cpus-per-task={} ", needed) : "",
                     formatMemory(enough), formatDuration(60 * minutes));
}

void addUsage(Lines& lines, const Job& job, const Consumption& used, Seconds elapsed) {
  const Seconds cpuSeconds = job.run->cpus() * elapsed;
  Megabytes memory = 0;
  Megabytes mostMemory = 0;
  for (const Share& share : job.run->shares) {
    memory += share.resources.memory;
    mostMemory = std::max(mostMemory, share.resources.memory);
  }
  const auto percent = [](double part, double whole) { return fmt::format("{:.2f}%", 100 * part / whole); };
  lines.insert(
      lines.end(),
      {{"CPU Utilized", formatDuration((used.cpuTime() + 500'000) / 1'000'000)},
       {"CPU Efficiency",
        cpuSeconds == 0 ? "unknown, since it ran for under a second"
                        : fmt::format("{} of {} core-walltime", percent(real(used.cpuTime()) / 1e6, real(cpuSeconds)),
                                      formatDuration(cpuSeconds))},
       {"Job Wall-clock time", formatDuration(elapsed)},
       {"Memory Utilized", formatSize(used.peakMemory.sum) +
                               (job.run->shares.size() == 1
                                    ? ""
                                    : fmt::format(" (at most {} on a node)", formatSize(used.peakMemory.extreme)))},
       {"Memory Efficiency", memory == 0
                                 ? "unknown, since it asked for no amount"
                                 : fmt::format("{} of {}", percent(real(used.peakMemory.sum), real(memory << 20)),
                                               formatSize(memory << 20))},
       {"Suggested request", suggestion(job, used, elapsed, mostMemory)}});
}

}  // namespace

Lines describeEfficiency(Client& client, const Job& job, Time now) {
  const JobRow row{&job, now};
  const User& user = job.request->user;
  const bool hasCode = job.ended != 0 && job.run && !job.holdsNodes() && job.reason != Reason::kLaunchFailure;
  Lines lines = {{"Job ID", std::to_string(job.id)},
                 {"Array Job ID", job.array ? job.label() : ""},
                 {"Cluster", fetchSetting(client, "ClusterName")},
                 {"User/Group", user.name + "/" + user.group},
                 {"State", fmt::format("{}{}", nameOf(job.shownState()),
                                       hasCode ? " (" + describeStatus(job.run->status) + ")" : "")},
                 {"Cause", job.note ? printable(*job.note) : ""},
                 {"Nodes", std::to_string(row.nodes())},
                 {"Cores", std::to_string(row.cpus())}};
  const Consumption used = job.run ? usedSoFar(client, job) : Consumption();
  if (used.tasks.count > 0) {
    addUsage(lines, job, used, job.elapsed(now));
  } else {
    lines.emplace_back("Efficiency",
                       job.run ? "unknown, since no task was measured" : "unknown, since the job has not run");
  }
  if (const std::optional<uint64_t> energy = used.nodes.energy) {
    lines.emplace_back("Energy", fmt::format("{:.0f} J{}", real(*energy) / 1e6,
                                             used.nodes.isShared ? ", its part of shared nodes" : ""));
  }
  lines.emplace_back("Note", printable(used.gap));
  std::erase_if(lines, [](const auto& line) { return line.second.empty(); });
  return lines;
}

}  // namespace berth::commands
