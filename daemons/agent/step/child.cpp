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

#include "common/error.hpp"

namespace berth::step {
namespace {

void require(bool worked, std::string_view action, std::string_view subject) {
  if (!worked) {
    throw systemError(action, subject);
  }
}

void confine(const ChildPlan& plan) {
  if (!plan.cgroup.empty()) {
    File(plan.cgroup / "cgroup.procs", O_WRONLY).write("0");
  }
  if (!plan.cpus.empty()) {
    const size_t size = CPU_ALLOC_SIZE(std::ranges::max(plan.cpus) + 1);
    std::vector<cpu_set_t> mask((size / sizeof(cpu_set_t)) + 1);
    for (const uint32_t cpu : plan.cpus) {
      CPU_SET_S(cpu, size, mask.data());
    }
    require(::sched_setaffinity(0, size, mask.data()) == 0, "bind", "the job to its CPUs");
  }
  if (!plan.numaNodes.empty()) {
    constexpr size_t kBits = 64;
    std::vector<uint64_t> mask((std::ranges::max(plan.numaNodes) / kBits) + 2);
    for (const uint32_t node : plan.numaNodes) {
      mask[node / kBits] |= uint64_t{1} << (node % kBits);
    }
    require(::syscall(SYS_set_mempolicy, MPOL_BIND, mask.data(), mask.size() * kBits) == 0, "bind",
            "the task to its memory");
  }
  for (const Limit& wanted : plan.limits) {
    const auto resource = static_cast<__rlimit_resource>(wanted.resource);
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0 && limit.rlim_cur != wanted.value) {
      limit.rlim_cur = std::min<rlim_t>(wanted.value, limit.rlim_max);
      ::setrlimit(resource, &limit);
    }
  }
  if (plan.user) {
    require(::setgroups(plan.groups.size(), plan.groups.data()) == 0 && ::setgid(plan.user->gid) == 0 &&
                ::setuid(plan.user->uid) == 0,
            "become", plan.user->name);
  }
  ::umask(plan.umask);
}

// Output first, so that a missing input can be reported in it.
void redirect(const ChildPlan& plan) {
  for (const int place : {STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO, 3}) {
    const auto index = static_cast<size_t>(place);
    const int given = plan.descriptors.at(index);
    const std::string file = place == 3 ? "" : plan.files.at(index);
    if (place == STDERR_FILENO && !file.empty() && file == plan.files[1]) {
      ::dup2(STDOUT_FILENO, place);
    } else if (given >= 0 && file.empty()) {
      ::dup2(given, place);
      ::fcntl(place, F_SETFD, 0);
    } else if (place != 3) {
      const int flags = place == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND | (plan.appends ? 0 : O_TRUNC);
      ::dup2(File(file.empty() ? "/dev/null" : file, flags | O_NOCTTY).descriptor(), place);
    }
  }
  if (plan.takesTerminal) {
    ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);
  }
}

// It keeps none of its keeper's descriptors meanwhile, or that one's death would go unnoticed.
std::string awaitGate(const ChildPlan& plan) {
  const auto [low, high] = std::minmax({static_cast<unsigned>(plan.gate), static_cast<unsigned>(plan.complaints)});
  ::close_range(3, low - 1, 0);
  ::close_range(low + 1, high - 1, 0);
  ::close_range(high + 1, ~0U, 0);
  std::array<char, 32> buffer{};
  std::string id(File::adopt(plan.gate, "the gate").read(buffer));
  if (id.empty()) {
    throw Error("the job's nodes were not reserved");
  }
  return id;
}

std::vector<char*> pointersTo(std::string& packed) {
  std::vector<char*> pointers;
  for (size_t at = 0; at < packed.size(); at = packed.find('\0', at) + 1) {
    pointers.push_back(&packed[at]);
  }
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] void become(const ChildPlan& plan, std::string& arguments, std::string& environment) {
  int code = kLaunchFailure;
  try {
    ::setsid();
    confine(plan);
    redirect(plan);
    require(::chdir(plan.folder.c_str()) == 0, "enter", plan.folder);
    if (plan.arguments.empty()) {
      File::adopt(STDERR_FILENO, "").write(plan.message);
      ::_exit(0);
    }
    if (plan.gate >= 0) {
      environment += fmt::format("BASIL_RESERVATION_ID={0}{1}BATCH_PARTITION_ID={0}{1}", awaitGate(plan), '\0');
    }
    if (plan.learnsOwnId) {
      environment.append("SLURM_TASK_PID=").append(std::to_string(::getpid())).push_back('\0');
    }
    std::vector<char*> variables = pointersTo(environment);
    environ = variables.data();
    sigset_t none;
    sigemptyset(&none);
    ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
    ::execvp(plan.arguments[0].c_str(), pointersTo(arguments).data());
    code = errno;
    throw Error("execve(): {}: {}", plan.arguments[0], std::generic_category().message(code));
  } catch (const std::exception& error) {
    ::dprintf(plan.complaints, "%.1000s", error.what());
    ::dprintf(STDERR_FILENO, "berth-step: error: %s\n", error.what());
  }
  ::_exit(code);
}

}  // namespace

pid_t spawn(const ChildPlan& plan) {
  // What is made here need not be copied on write in the child.
  std::string arguments;
  for (const std::string& argument : plan.arguments) {
    arguments.append(arguments.empty() && !plan.title.empty() ? plan.title : argument).push_back('\0');
  }
  std::string environment = packEnvironment(plan.environment);
  environment.reserve(environment.size() + 32);
  const pid_t child = ::fork();
  require(child >= 0, "start", "a process");
  if (child == 0) {
    become(plan, arguments, environment);
  }
  return child;
}

void blockSignals() {
  sigset_t most;
  sigfillset(&most);
  for (const int fatal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) {
    sigdelset(&most, fatal);
  }
  ::pthread_sigmask(SIG_SETMASK, &most, nullptr);
  for (const int ignored : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGXFSZ, SIGTERM, SIGUSR1, SIGUSR2, SIGCHLD}) {
    std::signal(ignored, SIG_DFL);
  }
}

std::pair<File, File> makePipe(OwnEnd own) {
  std::array<int, 2> ends{};
  require(::pipe2(ends.data(), O_CLOEXEC) == 0, "make", "a pipe");
  ::fcntl(ends.at(static_cast<size_t>(own)), F_SETFL, O_NONBLOCK);
  return {File::adopt(ends[0], "a pipe"), File::adopt(ends[1], "a pipe")};
}

}  // namespace berth::step
