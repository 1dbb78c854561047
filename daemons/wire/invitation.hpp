#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace berth {

// Where the controller is, how to know it, and a secret to show it. In a host's credential, the secret is its own key.
struct Invitation {
  std::string host;
  uint64_t port = 0;
  std::string fingerprint;
  std::string secret;

  static Invitation parse(std::string_view text);
  // One word.
  [[nodiscard]] std::string text() const;
};

}  // namespace berth
