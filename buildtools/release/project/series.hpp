#pragma once

#include <string>
#include <vector>

#include "buildtools/release/project/file_reader.hpp"

namespace berth::release {

constexpr const char* kSourcePatchFolder = "patches/source/";

// A site's source patches. buildtools/source-patches reads them alike, for the builds that have no berth-build.
struct Series {
  struct Patch {
    std::string name;
    std::string level;  // as in -p1
  };

  std::vector<Patch> patches;
  std::string mark;  // for Release; empty if there are no patches

  static Series read(const FileReader& readFile);
};

}  // namespace berth::release
