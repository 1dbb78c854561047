#include "buildtools/release/run/bill_of_materials.hpp"

#include <re2/re2.h>

#include <nlohmann/json.hpp>
#include <set>

#include "common/build_info.hpp"
#include "common/error.hpp"

namespace berth::release {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kUnknown = "NOASSERTION";

// Names alone, with no versions. Of alternatives, the first.
std::set<std::string> requirementsOf(const Artifact& artifact, const BuildEnvironment& environment) {
  static const RE2 kName(R"((?:^|[,\n])\s*([\w.+/-]+))", RE2::Latin1);
  std::string listing;
  if (artifact.kind == "deb") {
    listing =
        outputOf(environment.command({"dpkg-deb", "--show", "--showformat=${Pre-Depends},${Depends}", artifact.path}));
  } else if (artifact.kind == "rpm") {
    listing = outputOf(environment.command({"rpm", "--dbpath", environment.temporary() / "no-database", "--query",
                                            "--nosignature", "--requires", "--package", artifact.path}));
  }
  std::set<std::string> names;
  re2::StringPiece rest = listing;
  for (std::string name; RE2::FindAndConsume(&rest, kName, &name);) {
    names.insert(name);
  }
  std::erase_if(names, [](const std::string& name) { return name == "rpmlib" || name == "rtld" || name == "config"; });
  return names;
}

class Document {
 public:
  // Returns its id.
  std::string add(const std::string& name, const Json& more) {
    std::string id = fmt::format("SPDXRef-Package-{}", packages.size() + 1);
    packages.push_back({{"SPDXID", id}, {"name", name}, {"downloadLocation", kUnknown}, {"filesAnalyzed", false}});
    packages.back().update(more);
    return id;
  }

  void relate(const std::string& id, const char* relation, const std::string& other) {
    relationships.push_back({{"spdxElementId", id}, {"relationshipType", relation}, {"relatedSpdxElement", other}});
  }

  Json packages = Json::array();
  Json relationships = Json::array();
};

// META's License is free text, and SPDX wants an id from its list, such as MIT or GPL-2.0-only.
Json licenceOf(const Meta& meta) {
  static const RE2 kExpression(
      R"((?:(?:[A-Z][\w.]*(?:-[A-Za-z]+)*-\d+\.\d+(?:-only|-or-later)?|BSD-\d-Clause|MIT|ISC)(?: AND | OR |$))+)");
  const std::string text = meta.valueOr("License", "");
  if (RE2::FullMatch(text, kExpression)) {
    return {{"licenseDeclared", text}};
  }
  return {{"licenseDeclared", kUnknown}, {"licenseComments", text.empty() ? "META names no licence." : text}};
}

}  // namespace

std::string billOfMaterials(const PackageJob& job, const std::vector<Artifact>& artifacts,
                            const std::map<std::string, std::string>& ingredients) {
  const Tarball& tarball = job.tarball;
  Json own = licenceOf(job.project.meta);
  own["versionInfo"] = tarball.version.text();
  Document document;
  const std::string project = document.add(tarball.project, own);
  document.relate("SPDXRef-DOCUMENT", "DESCRIBES", project);

  Sha256 content;
  std::map<std::string, std::string> idOfPackage;  // by kind and name
  std::vector<std::string> ids;
  for (const Artifact& artifact : artifacts) {
    const bool isBinary = artifact.kind == "deb" || artifact.kind == "rpm";
    const std::string name = isBinary ? packageNameOf(artifact.name) : artifact.name;
    own["packageFileName"] = artifact.name;
    own["checksums"] = {{{"algorithm", "SHA256"}, {"checksumValue", artifact.sha256}}};
    own["primaryPackagePurpose"] = isBinary ? "INSTALL" : "SOURCE";
    ids.push_back(idOfPackage[artifact.kind + name] = document.add(name, own));
    document.relate(ids.back(), "GENERATED_FROM", project);
    content.add(artifact.sha256);
  }
  for (size_t i = 0; i < artifacts.size(); ++i) {
    for (const std::string& name : requirementsOf(artifacts[i], job.environment)) {
      std::string& id = idOfPackage[artifacts[i].kind + name];
      id = id.empty() ? document.add(name, Json::object()) : id;
      document.relate(ids[i], "DEPENDS_ON", id);
    }
  }
  for (const auto& [name, version] : ingredients) {
    document.relate(document.add(name, {{"versionInfo", version}}), "BUILD_DEPENDENCY_OF", project);
  }

  const Json json = {
      {"spdxVersion", "SPDX-2.3"},
      {"dataLicense", "CC0-1.0"},
      {"SPDXID", "SPDXRef-DOCUMENT"},
      {"name", tarball.stem()},
      {"documentNamespace", fmt::format("https://spdx.org/spdxdocs/{}-{:.32}", tarball.stem(), content.finish())},
      {"creationInfo",
       {{"created", formatUtc(tarball.time, "%FT%TZ")},
        {"creators", {fmt::format("Tool: berth-build-{}", berthVersion())}}}},
      {"packages", document.packages},
      {"relationships", document.relationships}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace berth::release
