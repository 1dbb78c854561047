#pragma once

#include "buildtools/release/run/manifest.hpp"
#include "buildtools/release/sign/keyring.hpp"
#include "common/checksum_list.hpp"

namespace berth::release {

// The files that a folder's signed SHA256SUMS vouches for.
struct SignedFiles {
  fs::path folder;
  std::string signer;
  SumsByName sums;

  // Throws unless the signature is good, every listed file has its sum, and every RPM is signed with the same key.
  static SignedFiles verify(const fs::path& folder, const Keyring& keyring);

  // The builds whose manifests are among them.
  [[nodiscard]] std::vector<Recorded> builds() const;
};

}  // namespace berth::release
