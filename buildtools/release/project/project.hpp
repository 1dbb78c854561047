#pragma once

#include <optional>
#include <string>
#include <vector>

#include "buildtools/release/project/changelog.hpp"
#include "buildtools/release/project/meta.hpp"
#include "buildtools/release/project/series.hpp"
#include "buildtools/release/project/settings.hpp"

namespace berth::release {

struct ReleaseTag {
  std::string name;
  Version version;
};

// What a project says about itself, and the names that follow from it.
struct Project {
  Meta meta;
  Settings settings;
  Series series;

  // `origin` is how messages name the META file.
  static Project read(const FileReader& readFile, const std::string& origin);

  // With the mark of the source patches.
  [[nodiscard]] Version marked(const Version& version) const { return {version.number, version.release + series.mark}; }

  [[nodiscard]] std::string author() const { return meta.valueOr("Author", meta.name()); }
  [[nodiscard]] Changelog changelog(const FileReader& readFile, const Version& built, int64_t time) const;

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
