#pragma once

#include "common/process.hpp"

namespace berth::release {

// An OpenPGP key in the user's own GnuPG home. With the key in gpg-agent, nothing here asks anything.
class SigningKey {
 public:
  // Refuses a name that is not that of one key that can sign today.
  explicit SigningKey(const std::string& name);

  // Of the primary key.
  [[nodiscard]] const std::string& fingerprint() const { return fingerprint_; }
  // For --local-user.
  [[nodiscard]] const std::string& selector() const { return selector_; }

  // Writes FILE.asc.
  void signBeside(const fs::path& file) const;
  void signInClear(const fs::path& file, const fs::path& output) const;
  void signRpms(const std::vector<fs::path>& packages) const;

 private:
  void sign(const Arguments& arguments) const;

  std::string fingerprint_;
  std::string selector_;
};

}  // namespace berth::release
