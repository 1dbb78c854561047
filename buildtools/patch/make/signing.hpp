#pragma once

#include <string>
#include <string_view>

namespace berth::patch {

// A key in the user's own GnuPG home.
class Signer {
 public:
  // Refuses a key that cannot sign today.
  explicit Signer(std::string key);

  // A detached signature. It is dated at the key's creation, so with an Ed25519 or RSA key it is reproducible.
  [[nodiscard]] std::string sign(std::string_view text) const;

 private:
  std::string key_;
  long long time_ = 0;
};

}  // namespace berth::patch
