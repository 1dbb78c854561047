#pragma once

#include <functional>

#include "buildtools/patch/format/manifest.hpp"
#include "common/file.hpp"

namespace berth::patch {

// A gzipped tar file of manifest.json, its signature if there is one, README and the payload, in that order. The
// manifest holds the hashes of the last two.
struct Patch {
  Manifest manifest;
  std::string manifestText;
  std::string signature;
  std::string readme;
  std::string payload;

  // Is given the manifest's text and the signature before any more is read or parsed, and throws to refuse them.
  using Gate = std::function<void(const std::string& text, const std::string& signature)>;

  static Patch read(const File& file, const Gate& gate);

  // The same members always give the same bytes.
  [[nodiscard]] std::string bytes() const;
};

}  // namespace berth::patch
