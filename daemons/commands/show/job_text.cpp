#include "daemons/commands/show/job_text.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>

#include "common/text.hpp"
#include "daemons/model/job_environment.hpp"

namespace berth::commands {
namespace {

// The priority that Slurm gives its first job.
constexpr int64_t kTopPriority = 4294901760;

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

uint64_t JobRow::cpus() const {
  uint64_t sum = job->run ? 0 : shape().cpuCount();
  for (size_t i = 0; job->run && i < job->run->shares.size(); ++i) {
    sum += job->run->shares[i].resources.cpus.size();
  }
  return sum;
}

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

Time JobRow::expectedEnd() const {
  const Seconds limit = request().timeLimit;
  return job->ended == 0 && job->run && limit != kUnlimited ? job->run->start + static_cast<Time>(limit) : job->ended;
}

int64_t JobRow::priority() const {
  return job->hold != Reason::kNone && !job->run
             ? 0
             : std::max<int64_t>(kTopPriority - static_cast<int64_t>(job->id) - request().nice, 1);
}

std::string JobRow::exitCode() const {
  const int status = job->run ? job->run->status : 0;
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
