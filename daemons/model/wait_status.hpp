#pragma once

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstring>
#include <string>

namespace berth {

// As in "exit code 3", "Killed" and "signal 34".
inline std::string describeStatus(int status) {
  if (!WIFSIGNALED(status)) {
    return fmt::format("exit code {}", WEXITSTATUS(status));
  }
  const char* name = ::sigdescr_np(WTERMSIG(status));  // a real-time signal has none
  return (name != nullptr ? name : fmt::format("signal {}", WTERMSIG(status))) +
         (WCOREDUMP(status) != 0 ? " (core dumped)" : "");
}

}  // namespace berth
