#pragma once

#include "common/process.hpp"

// Waits with a time limit, and with no event loop, for programs that a patch may have broken.
namespace berth::patching {

// Like capture(), with the errors among the output. A program that overruns is killed.
Outcome captureWithin(const Command& command, double seconds);
// In one line, for a program that has failed.
std::string describeFailure(const Command& command, const Outcome& outcome);

// Keeps to one process, even if its id is used again.
class ProcessHandle {
 public:
  explicit ProcessHandle(pid_t process);

  // Waits for that, for up to so many seconds.
  [[nodiscard]] bool hasEnded(double seconds = 0) const;
  void signal(int number) const;

 private:
  File handle_;
};

// Waits until there is something to read, or an end.
bool isReadable(const File& file, double seconds);

}  // namespace berth::patching
