#include "buildtools/release/site/catalogue.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PublishedFile, name, kind, size, sha256, content)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PublishedBuild, folder, distribution, architecture, files, parts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PublishedRelease, version, release, commit, sourceTarball, time, news, builds,
                                   withdrawn)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PublishedPatch, build, fixes, abstract, version, architecture, full, file, withdrawn)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Catalogue, name, url, key, releases, patches, hashed)

constexpr int kFormat = 1;

bool PublishedBuild::has(std::string_view kind) const {
  return std::ranges::contains(files, kind, &PublishedFile::kind);
}

std::string PublishedBuild::debArchitecture() const {
  for (const PublishedFile& file : files) {
    if (file.kind == "deb" && !file.name.ends_with("_all.deb")) {
      return split(split(file.name, '_').back(), '.').front();
    }
  }
  return "all";
}

std::string PublishedRelease::channel() const {
  return asVersion().isFinal() && !asVersion().isSnapshot() ? "stable" : "development";
}

std::string PublishedRelease::series() const {
  const std::vector<std::string> parts = split(version, '.');
  return parts.size() > 2 ? parts[0] + "." + parts[1] : parts.at(0);
}

Version PublishedPatch::target() const {
  const size_t dash = version.rfind('-');
  return {version.substr(0, dash), dash == std::string::npos ? "1" : version.substr(dash + 1)};
}

Catalogue Catalogue::parse(const std::string& text) {
  try {
    const nlohmann::json json = nlohmann::json::parse(text);
    if (json.at("format") != kFormat) {
      throw Error("the site has format {}, and this berth-build reads format {}; use a newer one",
                  json.at("format").dump(), kFormat);
    }
    return json;
  } catch (const nlohmann::json::exception& error) {
    throw Error("cannot read the site's index.json: {}", error.what());
  }
}

std::string Catalogue::text() const {
  nlohmann::json json = *this;
  json["format"] = kFormat;
  return json.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

// A newer final release of the series displaces any. Otherwise a snapshot displaces only snapshots, and a pre-release
// only pre-releases.
std::string Catalogue::placeOf(const PublishedRelease& release) const {
  if (!release.withdrawn.empty()) {
    return "";
  }
  const bool isStable = release.channel() == "stable";
  const std::string series = release.series();
  for (const PublishedRelease* newer = releases.data(); newer != &release; ++newer) {
    if (newer->withdrawn.empty() && newer->series() == series &&
        (newer->channel() == "stable" ||
         (!isStable && newer->asVersion().isSnapshot() == release.asVersion().isSnapshot()))) {
      return "archive";
    }
  }
  return isStable ? "latest" : "development";
}

}  // namespace berth::release
