#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace berth::patch {

// What gpg --verify says in its status lines, which its doc/DETAILS describes.
struct SignatureStatus {
  enum class Verdict : uint8_t { kGood, kUnknownKey, kExpired, kRevoked, kBad };

  Verdict verdict = Verdict::kBad;
  std::string primary;  // the fingerprint, for any signature that matches its text
  std::string key;      // the same if it is good, and else the signing key's id

  static SignatureStatus read(std::string_view lines, int exitStatus);
};

}  // namespace berth::patch
