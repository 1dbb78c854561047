#include "buildtools/release/project/project.hpp"

#include <algorithm>

#include "buildtools/release/project/name_pattern.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

std::string ownPattern(const Settings& settings) {
  return settings.tagPattern.value_or(std::string(kDefaultTagPattern));
}

}  // namespace

Project Project::read(const FileReader& readFile, const std::string& origin) {
  const std::optional<std::string> meta = readFile("META");
  if (!meta) {
    throw Error("cannot find {}; a project needs one at its top, committed, with Name and Version lines", origin);
  }
  return {Meta(*meta, origin), parseSettings(readFile(kSettingsFile).value_or("")), Series::read(readFile)};
}

Changelog Project::changelog(const FileReader& readFile, const Version& built, int64_t time) const {
  const std::string path = newsPath(readFile, built);
  const std::string text = readFile(path).value_or("");
  return {News(text, meta.name(), path), built, time};
}

std::string Project::tagName() const { return expandPattern(ownPattern(settings), meta.name(), meta.version()); }

std::vector<ReleaseTag> Project::releaseTags(const std::vector<std::string>& tags) const {
  std::vector<TagReader> readers = {{ownPattern(settings), meta.name()}, {"{name}-{version}{-release}", meta.name()}};
  if (settings.tagPattern) {
    readers.emplace_back(kDefaultTagPattern, meta.name());
  } else {
    readers.emplace_back("{version}{-release}", meta.name());
    readers.emplace_back("v{version}{-release}", meta.name());
  }

  std::vector<ReleaseTag> releases;
  for (const std::string& tag : tags) {
    for (const TagReader& reader : readers) {
      if (const std::optional<Version> version = reader.read(tag)) {
        releases.push_back({tag, *version});
        break;
      }
    }
  }
  std::ranges::stable_sort(releases, {}, &ReleaseTag::version);
  return releases;
}

std::optional<std::string> Project::findOwnTag(const std::vector<std::string>& tags) const {
  // Under a pattern with no release in it, 2.0-0rc1 and 2.0-1 expand alike, and the tag is the final one's.
  std::string own = tagName();
  const bool patternFits = meta.version().release == "1" || ownPattern(settings).contains("release");
  if (patternFits && std::ranges::contains(tags, own)) {
    return own;
  }
  const std::vector<ReleaseTag> releases = releaseTags(tags);
  const auto found = std::ranges::find(releases, meta.version(), &ReleaseTag::version);
  return found == releases.end() ? std::nullopt : std::optional(found->name);
}

void Project::requireAgreement(const std::vector<std::string>& tags) const {
  if (findOwnTag(tags)) {
    return;
  }
  const TagReader reader(ownPattern(settings), meta.name());
  for (const std::string& tag : tags) {
    if (const std::optional<Version> tagged = reader.read(tag)) {
      meta.requireAgreement(tag, *tagged);
    }
  }
}

std::string Project::newsPath(const FileReader& readFile, const Version& version) const {
  if (settings.newsPattern) {
    return expandPattern(*settings.newsPattern, meta.name(), version);
  }
  return !readFile("NEWS") && readFile("NEWS.md") ? "NEWS.md" : "NEWS";
}

std::optional<std::string> Project::findSpec(const std::vector<std::string>& paths) const {
  if (settings.spec) {
    return settings.spec;
  }
  std::vector<std::string> specs;
  std::ranges::copy_if(paths, std::back_inserter(specs), [](const std::string& p) { return p.ends_with(".spec"); });
  std::ranges::stable_sort(specs, {}, [](const std::string& path) { return std::ranges::count(path, '/'); });
  const std::string wanted = toLower("/" + meta.name() + ".spec");
  for (const std::string& spec : specs) {
    if (toLower("/" + spec).ends_with(wanted)) {
      return spec;
    }
  }
  return specs.size() == 1 ? std::optional(specs.front()) : std::nullopt;
}

}  // namespace berth::release
