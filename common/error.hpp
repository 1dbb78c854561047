#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>

namespace berth {

// The one way to fail. The message is for the user: it names the cause and, where there is one, the way on.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// "cannot ACTION SUBJECT: REASON", for a failed system call.
inline Error systemError(std::string_view action, std::string_view subject, int code = errno) {
  return Error("cannot {} {}: {}", action, subject, std::generic_category().message(code));
}

}  // namespace berth
