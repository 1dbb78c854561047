#include "daemons/agent/step/vfork_thread.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "common/error.hpp"
#include "daemons/host/crash.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::step {
namespace {

// The two threads and the child talk over a socket, since the kernel counts a pipe's bytes as the job's output.
class VforkThread {
 public:
  VforkThread() {
    ::fcntl(ends_.first.descriptor(), F_SETFL, 0);
    ::fcntl(ends_.second.descriptor(), F_SETFL, 0);
    std::thread([this] { serve(); }).detach();
  }

  // The child's id comes twice: at once from the child, and from the thread when that is free again.
  std::optional<pid_t> start(std::function<void()> become) {
    if (isBusy_ && !hear(ends_.first, MSG_DONTWAIT)) {
      return std::nullopt;
    }
    become_ = std::move(become);
    peakReset_.write("5");  // the child's peak memory starts from this process's
    tell(ends_.first, 0);
    const int answer = hear(ends_.first, 0).value_or(-1);
    isBusy_ = answer > 0;
    return isBusy_ ? std::optional(answer) : std::nullopt;
  }

 private:
  static void tell(const File& end, int number) { ::send(end.descriptor(), &number, sizeof number, MSG_NOSIGNAL); }

  static std::optional<int> hear(const File& end, int flags) {
    int number = 0;
    return TEMP_FAILURE_RETRY(::recv(end.descriptor(), &number, sizeof number, flags)) > 0 ? std::optional(number)
                                                                                           : std::nullopt;
  }

  void serve() const {
    while (hear(ends_.second, 0)) {
      // NOLINTNEXTLINE(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork): posix_spawn keeps the user
      const pid_t child = ::vfork();
      if (child == 0) {
        runChild();  // NOLINT(clang-analyzer-unix.Vfork): it keeps to the header's rules
      }
      tell(ends_.second, child);
    }
  }

  [[noreturn]] void runChild() const {
    tell(ends_.second, ::getpid());
    // Its user could send one of these, and the handler would run in the keeper's memory.
    for (const int fatal : kFatalSignals) {
      std::signal(fatal, SIG_DFL);
    }
    become_();
    ::_exit(1);
  }

  std::pair<File, File> ends_ = socketPair();
  File peakReset_{"/proc/self/clear_refs", O_WRONLY};
  std::function<void()> become_;
  bool isBusy_ = false;
};

}  // namespace

bool keepsSharedMemoryFromUsers() {
  try {
    return readFile("/proc/sys/fs/suid_dumpable") != "1\n";
  } catch (const Error&) {
    return false;
  }
}

std::optional<pid_t> vforkAside(std::function<void()> become) {
  try {
    static auto* const thread = new VforkThread;  // never destroyed, since it runs until the process ends
    return thread->start(std::move(become));
  } catch (const std::runtime_error&) {  // as at a limit on threads
    return std::nullopt;
  }
}

}  // namespace berth::step
