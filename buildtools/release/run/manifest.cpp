#include "buildtools/release/run/manifest.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "buildtools/release/git/url.hpp"
#include "buildtools/release/package/host.hpp"
#include "common/error.hpp"
#include "common/sha256.hpp"

namespace berth::release {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

Json orNull(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

std::optional<std::string> textAt(const Json& object, const char* key) {
  return object.contains(key) && object[key].is_string() ? std::optional(object[key].get<std::string>()) : std::nullopt;
}

}  // namespace

Recorded Recorded::read(const fs::path& path) {
  try {
    const Json manifest = Json::parse(readFile(path));
    if (manifest.at("format") != kFormatVersion) {
      throw Error("{} has a newer format; use a newer berth-build", path.native());
    }
    Recorded record{path,
                    manifest.at("name"),
                    {manifest.at("version"), manifest.at("release")},
                    manifest.at("dirty") == true ? std::nullopt : textAt(manifest, "commit"),
                    textAt(manifest, "tag"),
                    manifest.value("tag-signed", false),
                    manifest.at("source-date-epoch"),
                    manifest.value("distribution", ""),
                    manifest.value("architecture", ""),
                    manifest.value("news", std::vector<std::string>()),
                    manifest.at("with"),
                    manifest.at("without"),
                    textAt(manifest.at("rpmmacros"), "text"),
                    textAt(manifest, "source-tarball-sha256")};
    for (const Json& file : manifest.at("files")) {
      record.files.push_back({file.at("name"), file.at("kind"), file.value("unsigned-sha256", file.at("sha256"))});
    }
    return record;
  } catch (const Json::exception& error) {
    throw Error("cannot read {} as a release's manifest: {}", path.native(), error.what());
  }
}

bool Recorded::has(std::string_view kind) const { return std::ranges::contains(files, kind, &File::kind); }

void Recorded::requireOwnName() const {
  if (commit && !tag && version.base().release == version.release) {
    throw Error("{} has a release's name, but was not built from its tag; tag it, and build with --nosnapshot",
                version.text());
  }
}

std::vector<Recorded> recordedIn(const fs::path& folder) {
  std::vector<Recorded> records;
  std::error_code absent;
  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(folder, absent), {})) {
    if (path.native().ends_with(kManifestSuffix)) {
      records.push_back(Recorded::read(path));
    }
  }
  return records;
}

void continueManifest(const fs::path& earlier, Selection& selection) {
  if (!fs::exists(earlier)) {
    return;
  }
  const Json manifest = Json::parse(readFile(earlier), nullptr, false);
  const std::optional<std::string> commit = textAt(manifest, "commit");
  bool same = commit == selection.commit;
  if (!selection.givenTarball.empty()) {
    const std::string hash = sha256OfFile(selection.givenTarball);
    same = textAt(manifest, "source-tarball-sha256") == hash ||
           (manifest.contains("files") &&
            std::ranges::any_of(manifest["files"], [&](const Json& file) { return textAt(file, "sha256") == hash; }));
    selection.commit = commit;
    selection.tag = textAt(manifest, "tag");
    selection.isTagSigned = manifest.contains("tag-signed") && manifest["tag-signed"] == true;
  }
  if (!same) {
    throw Error("{} records this version as built from {}; name another output folder with -d, or remove that build",
                earlier.native(), commit ? "commit " + *commit : "another source");
  }
}

std::string manifestText(const Selection& selection, const BuildOptions& options, const std::optional<Changelog>& news,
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
  manifest["tag-signed"] = selection.isTagSigned;
  manifest["dirty"] = selection.version.isDirty();
  manifest["source-tarball-sha256"] =
      selection.givenTarball.empty() ? Json() : Json(sha256OfFile(selection.givenTarball));
  manifest["source-date-epoch"] = selection.time;
  if (std::ranges::any_of(artifacts, [](const Artifact& file) { return file.kind != "tar" && file.kind != "spdx"; })) {
    manifest["distribution"] = hostDistribution();
    manifest["architecture"] = hostArchitecture();
  }
  if (news) {
    manifest["news"] = news->items();
  }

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
    if (!artifact.unsignedSha256.empty()) {
      file["unsigned-sha256"] = artifact.unsignedSha256;
    }
  }
  return manifest.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace berth::release
