#include "daemons/patching/waiting.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/host/process_tree.hpp"

namespace berth::patching {
namespace {

constexpr int kOverran = 124;  // as timeout(1) has it

}  // namespace

Outcome captureWithin(const Command& command, double seconds) {
  const File output = File::inMemory();
  const pid_t child = Process(command, {nullptr, &output, &output}).release();
  const bool isInTime = ProcessHandle(child).hasEnded(seconds);
  ::kill(-child, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  return {isInTime ? exitCodeOf(status) : kOverran, capturedText(output),
          isInTime ? "" : fmt::format("it ran for over {} s", seconds)};
}

std::string describeFailure(const Command& command, const Outcome& outcome) {
  const std::vector<std::string> lines = split(outcome.output + "\n" + outcome.errors, '\n');
  return fmt::format("{} failed with status {}{:.300}", fs::path(command.arguments.at(0)).filename().native(),
                     outcome.status, lines.empty() ? "" : ": " + printable(lines.back()));
}

// glibc has functions for these only from 2.36.
ProcessHandle::ProcessHandle(pid_t process)
    : handle_(File::adopt(static_cast<int>(::syscall(SYS_pidfd_open, process, 0)), "a process")) {
  if (handle_.descriptor() < 0) {
    throw systemError("watch", fmt::format("process {}", process));
  }
}

bool ProcessHandle::hasEnded(double seconds) const { return isReadable(handle_, seconds); }

void ProcessHandle::signal(int number) const {
  ::syscall(SYS_pidfd_send_signal, handle_.descriptor(), number, nullptr, 0);
}

bool isReadable(const File& file, double seconds) {
  pollfd wanted{file.descriptor(), POLLIN, 0};
  return TEMP_FAILURE_RETRY(::poll(&wanted, 1, static_cast<int>(seconds * 1000))) > 0;
}

}  // namespace berth::patching
