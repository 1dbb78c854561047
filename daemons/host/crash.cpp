#include "daemons/host/crash.hpp"

#include <execinfo.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "common/build_info.hpp"

namespace berth {
namespace {

const char* programName = "";
volatile std::sig_atomic_t logDescriptor = -1;

void onFatalSignal(int signal) {
  for (const int descriptor : {STDERR_FILENO, static_cast<int>(logDescriptor)}) {
    for (const char* word :
         {programName, " ", berthVersion(), " died of SIG", ::sigabbrev_np(signal), ". Backtrace:\n"}) {
      [[maybe_unused]] const ssize_t written = ::write(descriptor, word, std::strlen(word));
    }
  }
  std::array<void*, 64> frames{};
  const int count = ::backtrace(frames.data(), frames.size());
  ::backtrace_symbols_fd(frames.data(), count, STDERR_FILENO);
  ::backtrace_symbols_fd(frames.data(), count, logDescriptor);
  ::raise(signal);
}

}  // namespace

void reportCrashes(const char* program) {
  programName = program;
  // The first call loads the unwinder, which a handler may not do.
  void* frame = nullptr;
  ::backtrace(&frame, 1);
  // The handler needs a stack of its own if the first one has overflowed.
  static std::array<char, size_t{1} << 17> room;
  const stack_t stack{.ss_sp = room.data(), .ss_size = room.size()};
  ::sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_handler = onFatalSignal;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
  for (const int signal : kFatalSignals) {
    ::sigaction(signal, &action, nullptr);
  }
}

void reportCrashesTo(int descriptor) { logDescriptor = descriptor; }

}  // namespace berth
