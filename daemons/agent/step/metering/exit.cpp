#include "daemons/agent/step/metering/exit.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "daemons/wire/event_loop.hpp"

namespace berth::step {
namespace {

struct Transfers {
  uint64_t read = 0;
  uint64_t written = 0;
  uint64_t ownSize = 0;  // which the next reading will have among the bytes read
};

// A child's bytes are added to its parent's as it is reaped. The dead child's own file is closed to all but root.
Transfers ownTransfers() {
  static const int file = ::open("/proc/self/io", O_RDONLY | O_CLOEXEC);
  std::array<char, 256> text{};
  const ssize_t size = ::pread(file, text.data(), text.size() - 1, 0);
  if (size <= 0) {
    return {};
  }
  // It starts with "rchar: N" and "wchar: N", each on a line.
  char* rest = nullptr;
  const uint64_t read = std::strtoull(&text[sizeof "rchar:"], &rest, 10);
  return {read, std::strtoull(rest + sizeof "\nwchar:", nullptr, 10), static_cast<uint64_t>(size)};
}

uint64_t microsecondsIn(const timeval& time) { return static_cast<uint64_t>((time.tv_sec * 1'000'000) + time.tv_usec); }

}  // namespace

const Exit& measureExits() {
  static Exit latest;
  loop::reapWith([](pid_t child) {
    const pid_t session = ::getsid(child);
    const Transfers before = ownTransfers();
    int status = 0;
    rusage usage{};
    ::wait4(child, &status, 0, &usage);
    const Transfers after = ownTransfers();
    latest = {child,
              session,
              {.userTime = microsecondsIn(usage.ru_utime),
               .systemTime = microsecondsIn(usage.ru_stime),
               .resident = static_cast<uint64_t>(usage.ru_maxrss) << 10,
               .faults = static_cast<uint64_t>(usage.ru_majflt),
               .read = after.read - before.read - before.ownSize,
               .written = after.written - before.written}};
    return status;
  });
  return latest;
}

uint64_t microsecondsNow() { return static_cast<uint64_t>(loop::now() * 1e6); }

}  // namespace berth::step
