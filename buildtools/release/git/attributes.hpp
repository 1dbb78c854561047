#pragma once

#include <set>
#include <string>
#include <vector>

#include "buildtools/release/git/sealed_repository.hpp"

namespace berth::release {

// What a commit's .gitattributes files mean for an export.
struct ExportAttributes {
  std::set<std::string> ignored;
  std::set<std::string> converted;  // whose bytes differ, or may differ, from the stored ones

  // `paths` are all of the commit's; a folder's ends in a slash.
  static ExportAttributes read(const SealedRepository& repository, const std::string& commit,
                               const std::vector<std::string>& paths);
};

}  // namespace berth::release
