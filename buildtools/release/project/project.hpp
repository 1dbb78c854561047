#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "buildtools/release/project/meta.hpp"
#include "buildtools/release/project/settings.hpp"

namespace berth::release {

// Gives a project's file, by its path from the top, or nothing if there is none.
using FileReader = std::function<std::optional<std::string>(const std::string& path)>;

struct ReleaseTag {
  std::string name;
  Version version;
};

// What a project says about itself, and the names that follow from it.
struct Project {
  Meta meta;
  Settings settings;

  // `origin` is how messages name the META file.
  static Project read(const FileReader& readFile, const std::string& origin);

  // The tag for META's version.
  [[nodiscard]] std::string tagName() const;

  // Those of `tags` that name a release, in this project's pattern or another common one; lowest version first.
  [[nodiscard]] std::vector<ReleaseTag> releaseTags(const std::vector<std::string>& tags) const;

  // The one of `tags` that names META's version.
  [[nodiscard]] std::optional<std::string> findOwnTag(const std::vector<std::string>& tags) const;

  // Given a commit's tags, throws if some are in this project's pattern and none names META's version.
  void requireAgreement(const std::vector<std::string>& tags) const;

  // Where the section for `version` belongs. The file need not exist.
  [[nodiscard]] std::string newsPath(const FileReader& readFile, const Version& version) const;

  // The spec among the project's `paths`: the configured one, else the shallowest NAME.spec, else the only one.
  [[nodiscard]] std::optional<std::string> findSpec(const std::vector<std::string>& paths) const;
};

}  // namespace berth::release
