#include "buildtools/release/run/manifest.hpp"

#include <nlohmann/json.hpp>

#include "buildtools/release/git/url.hpp"
#include "common/sha256.hpp"

namespace berth::release {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

Json orNull(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

}  // namespace

std::string manifestText(const Selection& selection, const BuildOptions& options,
                         const std::map<std::string, std::string>& toolVersions,
                         const std::vector<Artifact>& artifacts) {
  Json manifest;
  manifest["format"] = kFormatVersion;
  manifest["name"] = selection.project.meta.name();
  manifest["version"] = selection.version.number;
  manifest["release"] = selection.version.release;
  manifest["rpm-version"] = selection.version.rpmVersion();
  manifest["deb-version"] = selection.version.debVersion();
  manifest["commit"] = orNull(selection.commit);
  manifest["tag"] = orNull(selection.tag);
  manifest["dirty"] = selection.version.isDirty();
  manifest["source-tarball-sha256"] =
      selection.givenTarball.empty() ? Json() : Json(sha256OfFile(selection.givenTarball));
  manifest["source-date-epoch"] = selection.time;

  manifest["with"] = manifest["without"] = Json::array();
  for (const auto& [name, enabled] : options.switches) {
    manifest[enabled ? "with" : "without"].push_back(name);
  }
  Json& macros = manifest["rpmmacros"];
  if (options.rpmMacros) {
    macros["name"] = options.rpmMacrosName;
    macros["sha256"] = sha256(*options.rpmMacros);
    macros["text"] = withoutCredentials(*options.rpmMacros);
  }
  manifest["tools"] = toolVersions;

  for (const Artifact& artifact : artifacts) {
    Json& file = manifest["files"].emplace_back();
    file["name"] = artifact.name;
    file["kind"] = artifact.kind;
    file["size"] = fs::file_size(artifact.path);
    file["sha256"] = artifact.sha256;
  }
  return manifest.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace berth::release
