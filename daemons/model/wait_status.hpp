#pragma once

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstring>

#include "common/text.hpp"

namespace berth {

// As in "exit code 3" and "Killed".
inline std::string describeStatus(int status) {
  return WIFSIGNALED(status)
             ? orEmpty(::sigdescr_np(WTERMSIG(status))) + (WCOREDUMP(status) != 0 ? " (core dumped)" : "")
             : fmt::format("exit code {}", WEXITSTATUS(status));
}

}  // namespace berth
