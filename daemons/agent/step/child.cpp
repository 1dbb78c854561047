#include "daemons/agent/step/child.hpp"

#include <fcntl.h>
#include <grp.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <memory>

#include "common/error.hpp"
#include "daemons/agent/step/vfork_thread.hpp"
#include "daemons/host/crash.hpp"

namespace berth::step {
namespace {

constexpr size_t kMaskBits = 64;
constexpr size_t kIdSize = 32;

std::vector<uint64_t> maskOf(const std::vector<uint32_t>& numbers) {
  // set_mempolicy leaves out the last bit.
  std::vector<uint64_t> mask(numbers.empty() ? 0 : (std::ranges::max(numbers) / kMaskBits) + 2);
  for (const uint32_t number : numbers) {
    mask[number / kMaskBits] |= uint64_t{1} << (number % kMaskBits);
  }
  return mask;
}

std::vector<char*> pointersTo(std::string& packed) {
  std::vector<char*> pointers;
  for (size_t at = 0; at < packed.size(); at = packed.find('\0', at) + 1) {
    pointers.push_back(&packed[at]);
  }
  pointers.push_back(nullptr);
  return pointers;
}

// A plan with all its memory set aside, so that `become` allocates nothing and can run after a vfork.
class Child {
 public:
  explicit Child(ChildPlan plan)
      : plan_(std::move(plan)),
        cgroupMembers_(plan_.cgroup.empty() ? "" : plan_.cgroup / "cgroup.procs"),
        cpus_(maskOf(plan_.cpus)),
        numaNodes_(maskOf(plan_.numaNodes)),
        environment_(packEnvironment(std::exchange(plan_.environment, {}))),
        variables_(pointersTo(environment_)) {
    for (const std::string& argument : plan_.arguments) {
      arguments_.append(arguments_.empty() && !plan_.title.empty() ? plan_.title : argument).push_back('\0');
    }
    words_ = pointersTo(arguments_);
    variables_.reserve(variables_.size() + lateVariables_.size());
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() = default;

  // A search goes by `environ`, which is the keeper's. A long wait at the gate would count as load.
  [[nodiscard]] bool mayBorrowMemory() const {
    return !searchesPath() && plan_.gate < 0 && (!plan_.user || keepsSharedMemoryFromUsers());
  }

  [[noreturn]] void become() {
    ::setsid();
    confine();
    redirect();
    require(::chdir(plan_.folder.c_str()) == 0, "enter", plan_.folder);
    if (plan_.arguments.empty()) {
      require(::write(STDERR_FILENO, plan_.message.data(), plan_.message.size()) >= 0, "write", "a message");
      ::_exit(0);
    }
    if (plan_.gate >= 0) {
      awaitGate();
    }
    if (plan_.learnsOwnId) {
      addVariable("SLURM_TASK_PID={}", ::getpid());
    }
    if (searchesPath()) {
      environ = variables_.data();
    }
    sigset_t none;
    sigemptyset(&none);
    ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
    ::execvpe(plan_.arguments[0].c_str(), words_.data(), variables_.data());
    const int cause = errno;
    const bool lacksInterpreter = cause == ENOENT && !searchesPath() && ::access(plan_.arguments[0].c_str(), F_OK) == 0;
    fail(cause, "execve(): {}: {}{}", plan_.arguments[0], ::strerrordesc_np(cause),
         lacksInterpreter ? " (its interpreter is what is missing; see its #! line)" : "");
  }

 private:
  [[nodiscard]] bool searchesPath() const { return !plan_.arguments.empty() && !plan_.arguments[0].contains('/'); }

  template <typename... Args>
  [[noreturn]] void fail(int status, fmt::format_string<Args...> format, Args&&... args) const {
    constexpr std::string_view kStart = "berth-step: error: ";
    std::array<char, 1024> line{};
    char* const text = std::ranges::copy(kStart, line.data()).out;
    char* const end = fmt::format_to_n(text, line.size() - kStart.size() - 1, format, std::forward<Args>(args)...).out;
    *end = '\n';
    std::ignore = ::write(plan_.complaints, text, static_cast<size_t>(end - text));
    std::ignore = ::write(STDERR_FILENO, line.data(), static_cast<size_t>(end + 1 - line.data()));
    ::_exit(status);
  }

  void require(bool worked, std::string_view action, std::string_view subject) const {
    if (!worked) {
      fail(kLaunchFailure, "cannot {} {}: {}", action, subject, ::strerrordesc_np(errno));
    }
  }

  [[nodiscard]] int open(const char* path, int flags) const {
    const int file = ::open(path, flags | O_CLOEXEC | O_NOCTTY, 0666);
    require(file >= 0, (flags & O_CREAT) != 0 ? "create" : "open", path);
    return file;
  }

  template <typename Value>
  void addVariable(fmt::format_string<const Value&> format, const Value& value) {
    auto& room = lateVariables_.at(lateCount_++);
    fmt::format_to_n(room.data(), room.size() - 1, format, value);
    variables_.insert(variables_.end() - 1, room.data());
  }

  void confine() const {
    if (!cgroupMembers_.empty()) {
      const int members = open(cgroupMembers_.c_str(), O_WRONLY);
      require(::write(members, "0", 1) == 1, "write", cgroupMembers_.native());
      ::close(members);
    }
    require(cpus_.empty() || ::syscall(SYS_sched_setaffinity, 0, cpus_.size() * sizeof(uint64_t), cpus_.data()) == 0,
            "bind", "the job to its CPUs");
    require(numaNodes_.empty() ||
                ::syscall(SYS_set_mempolicy, MPOL_BIND, numaNodes_.data(), numaNodes_.size() * kMaskBits) == 0,
            "bind", "the task to its memory");
    for (const Limit& wanted : plan_.limits) {
      const auto resource = static_cast<__rlimit_resource>(wanted.resource);
      if (rlimit limit{}; ::getrlimit(resource, &limit) == 0 && limit.rlim_cur != wanted.value) {
        limit.rlim_cur = std::min<rlim_t>(wanted.value, limit.rlim_max);
        ::setrlimit(resource, &limit);
      }
    }
    // The C library's calls would go on to change the keeper's threads.
    if (const std::optional<Account>& user = plan_.user) {
      require(::syscall(SYS_setgroups, plan_.groups.size(), plan_.groups.data()) == 0 &&
                  ::syscall(SYS_setgid, user->gid) == 0 && ::syscall(SYS_setuid, user->uid) == 0,
              "become", user->name);
    }
    ::umask(plan_.umask);
  }

  // Output first, so that a missing input can be reported in it.
  void redirect() const {
    for (const int place : {STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO, 3}) {
      const auto index = static_cast<size_t>(place);
      const int given = plan_.descriptors.at(index);
      const bool hasFile = place != 3 && !plan_.files.at(index).empty();
      if (place == STDERR_FILENO && hasFile && plan_.files[2] == plan_.files[1]) {
        ::dup2(STDOUT_FILENO, place);
      } else if (given >= 0 && !hasFile) {
        ::dup2(given, place);
        ::fcntl(place, F_SETFD, 0);
      } else if (place != 3) {
        const int writing = O_WRONLY | O_CREAT | O_APPEND | (plan_.appends ? 0 : O_TRUNC);
        const int file =
            open(hasFile ? plan_.files.at(index).c_str() : "/dev/null", place == STDIN_FILENO ? O_RDONLY : writing);
        ::dup2(file, place);
        ::close(file);
      }
    }
    if (plan_.takesTerminal) {
      ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    }
  }

  // It keeps none of its keeper's descriptors meanwhile, or that one's death would go unnoticed.
  void awaitGate() {
    const auto [low, high] = std::minmax({static_cast<unsigned>(plan_.gate), static_cast<unsigned>(plan_.complaints)});
    ::close_range(3, low - 1, 0);
    ::close_range(low + 1, high - 1, 0);
    ::close_range(high + 1, ~0U, 0);
    std::array<char, kIdSize> buffer{};
    const ssize_t size = ::read(plan_.gate, buffer.data(), buffer.size());
    if (size <= 0) {
      fail(kLaunchFailure, "the job's nodes were not reserved");
    }
    ::close(plan_.gate);
    const std::string_view id(buffer.data(), static_cast<size_t>(size));
    addVariable("BASIL_RESERVATION_ID={}", id);
    addVariable("BATCH_PARTITION_ID={}", id);
  }

  ChildPlan plan_;
  fs::path cgroupMembers_;
  std::vector<uint64_t> cpus_;
  std::vector<uint64_t> numaNodes_;
  std::string arguments_;
  std::string environment_;
  std::vector<char*> words_;
  std::vector<char*> variables_;
  std::array<std::array<char, 2 * kIdSize>, 3> lateVariables_{};
  size_t lateCount_ = 0;
};

pid_t forkAs(Child& child) {
  const pid_t process = ::fork();
  if (process == 0) {
    child.become();
  }
  return process > 0 ? process : throw systemError("start", "a process");
}

}  // namespace

pid_t spawn(ChildPlan plan) {
  Child child(std::move(plan));
  return forkAs(child);
}

pid_t spawnCheaply(ChildPlan plan) {
  const auto child = std::make_shared<Child>(std::move(plan));
  const std::optional<pid_t> process =
      child->mayBorrowMemory() ? vforkAside([child] { child->become(); }) : std::nullopt;
  return process ? *process : forkAs(*child);
}

void blockSignals() {
  sigset_t most;
  sigfillset(&most);
  for (const int fatal : kFatalSignals) {
    sigdelset(&most, fatal);
  }
  ::pthread_sigmask(SIG_SETMASK, &most, nullptr);
  for (const int ignored : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGXFSZ, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD}) {
    std::signal(ignored, SIG_DFL);
  }
}

std::pair<File, File> makePipe(OwnEnd own) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw systemError("make", "a pipe");
  }
  ::fcntl(ends.at(static_cast<size_t>(own)), F_SETFL, O_NONBLOCK);
  return {File::adopt(ends[0], "a pipe"), File::adopt(ends[1], "a pipe")};
}

}  // namespace berth::step
