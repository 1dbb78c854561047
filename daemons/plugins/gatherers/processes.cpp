#include "daemons/plugins/gatherers/processes.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <unordered_map>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/plugins/gatherers/kernel_files.hpp"

namespace berth::plugins {
namespace {

// Places in /proc/PID/stat, after the name.
enum StatField : uint8_t {
  kParent = 1,
  kFaults = 9,
  kChildFaults = 10,
  kUserTicks = 11,
  kSystemTicks = 12,
  kChildUserTicks = 13,
  kChildSystemTicks = 14,
  kThreads = 17,
  kLastCpu = 36
};

constexpr size_t kOpenProcessLimit = 1000;
constexpr time_t kSecondsKeptOpen = 70;

// Opening its files costs more than reading them, so they stay open. They never come to stand for another process.
struct Process {
  File stat;
  File memory;
  File io;
  File children;
  time_t lastRead = 0;
};

// Empty once the process has gone. Good until the next call.
std::string_view textOf(const File& file) {
  static std::array<char, 2048> buffer;
  const ssize_t size = ::pread(file.descriptor(), buffer.data(), buffer.size(), 0);
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

File openOrNot(const std::string& path) { return File::adopt(::open(path.c_str(), O_RDONLY | O_CLOEXEC), ""); }

// The kernel gives this list a page at a time.
void addChildren(const File& list, std::vector<int32_t>& found) {
  std::string text;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; (size = ::pread(list.descriptor(), buffer.data(), buffer.size(), std::ssize(text))) > 0;) {
    text.append(buffer.data(), static_cast<size_t>(size));
  }
  for (const std::string& word : split(text, ' ')) {
    found.push_back(static_cast<int32_t>(numberAt(word, 0)));
  }
}

class Proc {
 public:
  explicit Proc(fs::path root) : root_(std::move(root)) {}

  void read(const berth_task& task, berth_usage& usage) {
    closeIdle();
    std::vector<int32_t> processes(task.roots, task.roots + task.root_count);
    uint64_t mostShared = 0;
    // Parents come first. So a child that ends meanwhile is left for the next reading, and never counted twice.
    for (size_t i = 0; i < processes.size(); ++i) {
      const auto [process, stat] = find(processes[i]);
      if (stat.empty() || (i < task.root_count && std::cmp_not_equal(numberAt(stat, kParent), task.parent))) {
        continue;
      }
      usage.user_microseconds += (numberAt(stat, kUserTicks) + numberAt(stat, kChildUserTicks)) * tick_;
      usage.system_microseconds += (numberAt(stat, kSystemTicks) + numberAt(stat, kChildSystemTicks)) * tick_;
      usage.major_faults += numberAt(stat, kFaults) + numberAt(stat, kChildFaults);
      const bool hasThreads = numberAt(stat, kThreads) > 1;
      usage.megahertz = i == 0 ? megahertzOf(numberAt(stat, kLastCpu)) : usage.megahertz;

      // Processes mostly share the same files and shared memory, so those count once.
      const std::string_view pages = textOf(process.memory);
      const uint64_t shared = std::min(numberAt(pages, 2), numberAt(pages, 1));
      usage.virtual_bytes += numberAt(pages, 0) * page_;
      usage.resident_bytes += (numberAt(pages, 1) - shared) * page_;
      mostShared = std::max(mostShared, shared);

      const std::string_view io = textOf(process.io);
      usage.bytes_read += numberAt(lineAfter(io, "rchar:").value_or(""), 0);
      usage.bytes_written += numberAt(lineAfter(io, "wchar:").value_or(""), 0);
      hasThreads ? addChildrenOfThreads(processes[i], processes) : addChildren(process.children, processes);
    }
    usage.resident_bytes += mostShared * page_;
  }

 private:
  [[nodiscard]] std::string folderOf(int32_t id) const { return root_ / fmt::format("proc/{}/", id); }

  // With the fields of its stat, which are empty if it has gone.
  std::pair<const Process&, std::string_view> find(int32_t id) {
    if (open_.size() > kOpenProcessLimit && !open_.contains(id)) {
      open_.erase(open_.begin());
    }
    Process& process = open_[id];
    std::string_view stat = process.lastRead == 0 ? "" : textOf(process.stat);
    if (stat.empty()) {
      const std::string folder = folderOf(id);
      process = {openOrNot(folder + "stat"), openOrNot(folder + "statm"), openOrNot(folder + "io"),
                 openOrNot(fmt::format("{}task/{}/children", folder, id))};
      stat = textOf(process.stat);
    }
    process.lastRead = now_;
    return {process, stat.substr(stat.rfind(')') + 1)};
  }

  void closeIdle() {
    if (const time_t now = std::time(nullptr); std::exchange(now_, now) != now) {
      std::erase_if(open_, [&](const auto& entry) { return entry.second.lastRead < now - kSecondsKeptOpen; });
      megahertz_.clear();
    }
  }

  void addChildrenOfThreads(int32_t id, std::vector<int32_t>& found) const {
    std::error_code gone;
    for (fs::directory_iterator thread(folderOf(id) + "task", gone), end; thread != end; thread.increment(gone)) {
      addChildren(openOrNot(thread->path() / "children"), found);
    }
  }

  // A CPU with no cpufreq driver, as in a guest, has one speed.
  uint64_t megahertzOf(uint64_t cpu) {
    const auto [entry, isNew] = megahertz_.try_emplace(cpu, fixedMegahertz_);
    if (isNew && hasCpufreq_) {
      const fs::path file = root_ / fmt::format("sys/devices/system/cpu/cpu{}/cpufreq/scaling_cur_freq", cpu);
      entry->second = numberAt(textOf(openOrNot(file)), 0) / 1000;
    }
    return entry->second;
  }

  fs::path root_;
  uint64_t tick_ = 1'000'000 / static_cast<uint64_t>(::sysconf(_SC_CLK_TCK));
  uint64_t page_ = static_cast<uint64_t>(::sysconf(_SC_PAGESIZE));
  bool hasCpufreq_ = fs::exists(root_ / "sys/devices/system/cpu/cpu0/cpufreq");
  uint64_t fixedMegahertz_ = numberAt(lineAfter(textOf(openOrNot(root_ / "proc/cpuinfo")), "cpu MHz").value_or(""), 1);
  time_t now_ = 0;
  std::unordered_map<int32_t, Process> open_;
  std::unordered_map<uint64_t, uint64_t> megahertz_;  // in this second
};

}  // namespace

void readProcesses(const char* root, const berth_task* task, berth_usage* usage) {
  static Proc proc(root);
  proc.read(*task, *usage);
}

}  // namespace berth::plugins
