#pragma once

#include "buildtools/release/git/repository.hpp"

namespace berth::release {

// The public keys that signatures are checked against: those in one file, or else the user's own.
// Each check throws unless the signature is good, and those that return text give the signer's fingerprint.
class Keyring {
 public:
  Keyring(fs::path scratch, const std::optional<std::string>& keyFile);

  // Against FILE.asc. `title` names the file in messages.
  [[nodiscard]] std::string signerOf(const fs::path& file, const std::string& title, bool mayHaveExpired = false) const;
  [[nodiscard]] std::string signerOfTag(const Repository& repository, const std::string& tag) const;
  void requireRpmsSigned(const std::vector<fs::path>& packages, const std::string& fingerprint) const;

  // In ASCII armour.
  [[nodiscard]] std::string publicKey(const std::string& fingerprint) const;

 private:
  [[nodiscard]] Command gpg(const Arguments& arguments) const;

  fs::path scratch_;
  Environment environment_ = userEnvironment();
};

}  // namespace berth::release
