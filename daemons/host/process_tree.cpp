#include "daemons/host/process_tree.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"

namespace berth {
namespace {

// Empty once the process has gone.
std::string readProc(const fs::path& file) {
  try {
    return readFile(file);
  } catch (const Error&) {
    return "";
  }
}

fs::path procOf(pid_t process) { return fmt::format("/proc/{}", process); }

uint64_t kilobytesIn(const fs::path& file, std::string_view label) {
  const std::string text = readProc(file);
  const size_t at = text.find(label);
  return at == std::string::npos ? 0 : std::strtoull(&text[at + label.size()], nullptr, 10);
}

// The sum, over the processes, of one line of one of their files.
uint64_t kilobytes(const std::vector<pid_t>& processes, const char* file, std::string_view label) {
  uint64_t sum = 0;
  for (const pid_t process : processes) {
    sum += kilobytesIn(procOf(process) / file, label);
  }
  return sum;
}

}  // namespace

void adoptOrphans() {
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || !fs::exists("/proc/thread-self/children")) {
    throw Error("this kernel cannot list a process's children; Berth needs /proc, and CONFIG_PROC_CHILDREN");
  }
}

bool hasChildren() {
  siginfo_t child{};
  return ::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

std::vector<pid_t> childrenOf(pid_t parent) {
  std::vector<pid_t> children;
  std::error_code gone;
  for (fs::directory_iterator thread(procOf(parent) / "task", gone), end; thread != end; thread.increment(gone)) {
    for (const std::string& word : split(readProc(thread->path() / "children"), ' ')) {
      children.push_back(std::stoi(word));
    }
  }
  return children;
}

std::vector<pid_t> descendantsOf(pid_t ancestor) {
  std::vector<pid_t> found = childrenOf(ancestor);
  for (size_t i = 0; i < found.size(); ++i) {
    const std::vector<pid_t> more = childrenOf(found[i]);
    found.insert(found.end(), more.begin(), more.end());
  }
  return found;
}

void signalAll(const std::vector<pid_t>& processes, int signal) {
  for (const pid_t process : processes) {
    ::kill(process, signal);
  }
}

void killChildren(const std::function<bool(pid_t)>& isSpared) {
  for (const pid_t child : childrenOf(::getpid())) {
    if (!isSpared || !isSpared(child)) {
      // A group of this process's own session may hold others than its descendants.
      const pid_t group = ::getsid(child) != ::getsid(0) ? ::getpgid(child) : 0;
      ::kill(group > 1 && group != ::getpgrp() ? -group : child, SIGKILL);
      ::kill(child, SIGKILL);
    }
  }
}

void killMarked(const std::string& mark, Session session) {
  // The start is the 22nd field, and the 20th after the name.
  const std::string stat = readProc(procOf(session.leader) / "stat");
  const std::vector<std::string> fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  const auto ticks = static_cast<uint64_t>(::sysconf(_SC_CLK_TCK));
  session.leader =
      fields.size() > 19 && parseNumber(fields[19]).value_or(0) / ticks > session.since ? 0 : session.leader;
  const std::string entry = '\0' + mark + '\0';
  bool isAnyLeft = true;
  for (int round = 0; round < 10 && std::exchange(isAnyLeft, false); ++round) {
    for (const fs::directory_entry& folder : fs::directory_iterator("/proc")) {
      const std::string name = folder.path().filename();
      if (isNumber(name) && ((session.leader > 1 && ::getsid(std::stoi(name)) == session.leader) ||
                             ('\0' + readProc(folder.path() / "environ")).contains(entry))) {
        std::vector<pid_t> family = descendantsOf(std::stoi(name));
        family.push_back(std::stoi(name));
        signalAll(family, SIGKILL);
        isAnyLeft = true;
      }
    }
  }
}

// The exact figure takes far longer to get than the one that bounds it.
bool useMoreThan(const std::vector<pid_t>& processes, Megabytes limit) {
  return kilobytes(processes, "status", "\nVmRSS:") > limit << 10 &&
         kilobytes(processes, "smaps_rollup", "\nPss_Anon:") + kilobytes(processes, "smaps_rollup", "\nPss_Shmem:") >
             limit << 10;
}

bool swapToMoreThan(const std::vector<pid_t>& processes, Megabytes limit) {
  const auto sum = [&](std::string_view label) { return kilobytes(processes, "smaps_rollup", label); };
  return kilobytes(processes, "status", "\nVmSwap:") > 0 &&
         sum("\nPss_Anon:") + sum("\nPss_Shmem:") + sum("\nSwapPss:") > limit << 10;
}

Megabytes availableMemory() { return kilobytesIn("/proc/meminfo", "\nMemAvailable:") >> 10; }

int exitCodeOf(int status) { return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status); }

}  // namespace berth
