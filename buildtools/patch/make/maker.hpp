#pragma once

#include "buildtools/patch/format/patch_file.hpp"
#include "buildtools/patch/make/edition.hpp"
#include "buildtools/patch/make/fix_file.hpp"

namespace berth::patch {

// Whether a patch may carry what is at `path`, going by its name.
bool isShipped(const std::string& path, const FixFile& description);

struct Draft {
  Patch patch;                       // not yet signed
  std::vector<std::string> leftOut;  // a site's own files that differ
};

Draft makePatch(const Edition& from, const Edition& to, const FixFile& description, bool full, unsigned threads);

}  // namespace berth::patch
