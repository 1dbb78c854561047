#include "daemons/commands/show/job_text.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "common/text.hpp"
#include "daemons/host/users.hpp"
#include "daemons/model/job_environment.hpp"

namespace berth::commands {
namespace {

std::string tresText(uint64_t cpus, const std::string& memory, uint64_t nodes,
                     const std::map<std::string, uint64_t>& gres, bool isAlphabetical) {
  std::vector<std::string> items = {fmt::format("cpu={}", cpus), memory == "0" ? "" : "mem=" + memory,
                                    fmt::format("node={}", nodes), fmt::format("billing={}", cpus)};
  for (const auto& [name, count] : gres) {
    items.push_back(count > 0 ? fmt::format("gres/{}={}", name, count) : "");
  }
  std::erase(items, "");
  if (isAlphabetical) {
    std::ranges::sort(items);
  }
  return join(items, ",");
}

std::map<std::string, uint64_t> wantedGres(const Shape& shape) {
  std::map<std::string, uint64_t> gres = {{std::string(kGpu), shape.gpus + (shape.gpusPerTask * shape.taskCount())}};
  for (const Gres& each : shape.gres) {
    gres[each.name] += each.count * shape.fewestNodes();
  }
  return gres;
}

}  // namespace

// A look-up may go to a directory server.
std::string JobRow::group() const {
  static std::map<uint32_t, std::string> names;
  std::string& name = names[request().user.gid];
  return name.empty() ? name = groupName(request().user.gid) : name;
}

uint64_t JobRow::cpus() const { return job->run ? job->run->cpus() : shape().cpuCount(); }

std::string JobRow::heldTres(bool isAlphabetical) const {
  if (!job->run) {
    return "";
  }
  Megabytes memory = 0;
  std::map<std::string, uint64_t> gres;
  for (const Share& share : job->run->shares) {
    memory += share.resources.memory;
    for (const Units& units : share.resources.gres) {
      gres[units.name] += units.indexes.size();
    }
  }
  return tresText(cpus(), memoryText(memory), nodes(), gres, isAlphabetical);
}

uint64_t JobRow::leastCpus() const {
  return std::max(shape().minCpus,
                  std::max<uint64_t>(shape().cpusPerTask, 1) * std::max<uint64_t>(shape().tasksPerNode, 1));
}

Megabytes JobRow::leastMemory() const { return std::max(shape().memoryPerNode.value_or(0), shape().memoryPerCpu); }

Megabytes JobRow::wantedMemory() const {
  return std::max({shape().memoryPerNode.value_or(0) * shape().fewestNodes(), shape().memoryPerCpu * shape().cpuCount(),
                   shape().memoryPerGpu * shape().gpuCount()});
}

std::string JobRow::wantedTres(bool isAlphabetical) const {
  return tresText(shape().cpuCount(), memoryText(wantedMemory()), shape().fewestNodes(), wantedGres(shape()),
                  isAlphabetical);
}

std::string JobRow::memoryText(Megabytes memory) const {
  const size_t power = std::string_view("KMGT").find(unit);
  if (power == std::string_view::npos || memory == 0) {
    return formatMemory(memory);
  }
  const uint64_t kilobytes = memory << 10;
  const uint64_t size = uint64_t{1} << (10 * power);
  return kilobytes % size == 0
             ? fmt::format("{}{}", kilobytes / size, unit)
             : fmt::format("{:.2f}{}", static_cast<double>(kilobytes) / static_cast<double>(size), unit);
}

std::string JobRow::gresPerNode() const {
  return shape().gres.empty() ? "N/A" : "gres:" + replaceAll(formatGres(shape().gres), ",", ",gres:");
}

Time JobRow::expectedStart() const {
  if (start() != 0) {
    return start();
  }
  const Time begin = job->begin > now ? job->begin : 0;
  return job->outlook && job->outlook->start != 0 ? job->outlook->start : begin;
}

Seconds JobRow::suspended() const {
  const Time last = job->ended != 0 ? job->ended : now;
  return job->run ? job->run->pausedFor +
                        static_cast<Seconds>(job->isSuspended() ? std::max<Time>(last - job->run->suspendedAt, 0) : 0)
                  : 0;
}

Time JobRow::expectedEnd() const {
  const Seconds limit = request().timeLimit;
  return job->ended == 0 && expectedStart() != 0 && limit != kUnlimited
             ? expectedStart() + static_cast<Time>(limit + suspended())
             : job->ended;
}

std::string JobRow::preemptor() const {
  return job->run && job->run->preemption ? std::to_string(job->run->preemption->by) : "";
}

std::string JobRow::exitCode() const { return formatExitCode(job->run ? job->run->status : 0); }

std::string formatExitCode(int status) {
  return WIFSIGNALED(status) ? fmt::format("0:{}", WTERMSIG(status)) : fmt::format("{}:0", WEXITSTATUS(status));
}

std::string JobRow::file(size_t stream) const {
  return request().isBatch ? scriptFiles(*job, details(), job->run ? job->run->shares.at(0).node : "%N").at(stream)
                           : "";
}

std::string orNull(const std::string& text) { return text.empty() ? "(null)" : text; }

std::string timeOr(Time time, std::string_view otherwise) {
  return time == 0 ? std::string(otherwise) : formatTime(time);
}

std::string limitText(Seconds limit, std::string (*format)(Seconds)) {
  return limit == kUnlimited ? "UNLIMITED" : format(limit);
}

}  // namespace berth::commands
