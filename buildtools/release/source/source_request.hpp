#pragma once

#include <optional>
#include <string>

namespace berth::release {

// -s, -r, --snapshot and --dirty.
struct SourceRequest {
  std::string source = ".";
  std::optional<std::string> revision;
  bool snapshot = true;
  bool dirty = false;
  // To make a snapshot again: its Release, which depends on whether the version was tagged by then.
  std::optional<std::string> snapshotRelease;
};

}  // namespace berth::release
