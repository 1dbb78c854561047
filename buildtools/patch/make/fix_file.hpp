#pragma once

#include "buildtools/patch/format/manifest.hpp"

namespace berth::patch {

// A patches/fixes/*.toml file. docs/making-patches.md describes the keys.
struct FixFile {
  Fix fix;
  std::string product;
  std::string version;
  std::vector<std::string> exclude;
  std::vector<std::string> include;

  static FixFile parse(std::string_view text, const std::string& origin);
};

}  // namespace berth::patch
