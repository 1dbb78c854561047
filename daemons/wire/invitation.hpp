#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

// Where the controllers are, how to know them, and a secret to show. In a host's credential, the secret is its own key.
struct Invitation {
  std::vector<std::string> hosts;
  uint64_t port = 0;
  std::string fingerprint;
  std::string secret;

  static Invitation parse(std::string_view text);
  // One word.
  [[nodiscard]] std::string text() const;
};

}  // namespace berth
