#pragma once

#include "buildtools/patch/format/patch_file.hpp"
#include "buildtools/patch/make/edition.hpp"
#include "buildtools/patch/make/fix_file.hpp"

namespace berth::patch {

struct Draft {
  Patch patch;                    // not yet signed
  std::set<std::string> leftOut;  // a site's own files that differ
  std::set<std::string> outside;  // what differs beyond the product's prefix, as absolute paths

  // A paragraph for each of those two that is not empty.
  [[nodiscard]] std::vector<std::string> omissions() const;
};

Draft makePatch(const Edition& from, const Edition& to, const FixFile& description, bool full, unsigned threads);

}  // namespace berth::patch
