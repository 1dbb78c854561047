#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "buildtools/release/project/version.hpp"

namespace re2 {
class RE2;
}

namespace berth::release {

constexpr std::string_view kDefaultTagPattern = "{name}-{version_dashed}-{release_dashed}";

// Fills in the {placeholders} that docs/settings.md lists. Throws on an unknown one.
std::string expandPattern(std::string_view pattern, std::string_view name, const Version& version);

// The reverse, for tags.
class TagReader {
 public:
  // Throws unless the pattern holds the version once, and the release at most once after it.
  TagReader(std::string_view pattern, std::string_view name);

  // Nothing for a tag of another shape.
  [[nodiscard]] std::optional<Version> read(const std::string& tag) const;

 private:
  std::shared_ptr<const re2::RE2> shape_;
};

}  // namespace berth::release
