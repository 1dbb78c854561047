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
};

}  // namespace berth::release
