#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "buildtools/release/run/artifact.hpp"
#include "buildtools/release/sign/signing_key.hpp"

namespace berth::release {

struct OutputFolder {
  fs::path path;
  mode_t userMask = 022;
  std::optional<SigningKey> signingKey;

  // The folder itself or, until it is made, its nearest ancestor.
  [[nodiscard]] fs::path nearestExisting() const;

  // Finds out, before the long steps, whether deliver() can work. Writes nothing.
  void requireUsable() const;

  // Adds the files and SHA256SUMS. All are in place and synced under a hidden name before the first gets its own.
  // Returns their paths.
  [[nodiscard]] std::vector<fs::path> deliver(const std::vector<Artifact>& artifacts) const;
};

}  // namespace berth::release
