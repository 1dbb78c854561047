#include "buildtools/release/package/cmake/cpack.hpp"

#include <algorithm>

#include "buildtools/release/package/cmake/debian_documents.hpp"
#include "buildtools/release/package/cmake/package_facts.hpp"
#include "buildtools/release/project/spec.hpp"
#include "common/error.hpp"
#include "common/parallel.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

void setUpRpm(CPackSettings& settings, const PackageFacts& facts, const fs::path& folder) {
  const Tarball& tarball = facts.job.tarball;
  settings.set("RPM_FILE_NAME", "RPM-DEFAULT");
  settings.set("RPM_PACKAGE_RELEASE", tarball.version.rpmRelease());
  settings.setDefault("RPM_PACKAGE_RELEASE_DIST", "ON");
  settings.setDefault("RPM_PACKAGE_SUMMARY", asSpecText(facts.summary()));
  settings.setDefault("RPM_PACKAGE_DESCRIPTION", asSpecText(facts.description()));
  settings.setDefault("RPM_PACKAGE_LICENSE", asSpecText(facts.job.project.meta.valueOr("License", "")));
  settings.setDefault("RPM_PACKAGE_VENDOR", asSpecText(facts.vendor()));
  settings.setDefault("RPM_PACKAGE_URL", asSpecText(facts.homepage()));
  settings.setDefault("RPM_PACKAGE_GROUP", "Unspecified");
  for (const std::string& name : facts.siblings()) {
    settings.append("RPM_PACKAGE_REQUIRES", name + " = %{?epoch:%{epoch}:}%{version}-%{release}", ", ");
  }

  std::vector<std::string> listed = split(settings.get({"RPM_USER_FILELIST"}), ';');
  for (std::string& line : listed) {
    const std::string file = facts.component.root.native() + line.substr(std::min(line.find('/'), line.size()));
    line += !fs::exists(file) && fs::exists(file + ".gz") ? ".gz" : "";  // a man page that has been compressed
  }
  settings.set("RPM_USER_FILELIST", join(listed, ";"));
  for (const std::string& path : facts.component.configFiles) {
    if (std::ranges::none_of(listed, [&](const std::string& line) { return line.ends_with(" " + path); })) {
      settings.append("RPM_USER_FILELIST", "%config(noreplace) " + path, ";");
    }
  }
  settings.append("RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION", join(facts.component.systemFolders, ";"), ";");

  // The installed tree is final, and both formats get the same bytes. CPack would let rpm drop a file in silence.
  settings.set("RPM_SPEC_INSTALL_POST", "/bin/true");
  settings.append("RPM_SPEC_MORE_DEFINE",
                  "%define _build_id_links none\n%define debug_package %{nil}\n"
                  "%define _unpackaged_files_terminate_build 1",
                  "\n");

  writeFile(folder / "changelog", tarball.changelog().rpmText(facts.maintainer()));
  settings.setDefault("RPM_CHANGELOG_FILE", folder / "changelog");
}

void addControlFiles(CPackSettings& settings, const Component& component, const fs::path& folder) {
  std::set<std::string> paths(component.configFiles.begin(), component.configFiles.end());
  std::vector<std::string> extras;
  for (const std::string& extra : split(settings.get({"DEBIAN_PACKAGE_CONTROL_EXTRA"}), ';')) {
    if (fs::path(extra).filename() == "conffiles") {
      std::ranges::copy(split(withUnixLines(readFile(extra)), '\n'), std::inserter(paths, paths.end()));
    } else if (const std::string text = readFile(extra); withUnixLines(text).starts_with("#!")) {
      extras.push_back(folder / fs::path(extra).filename());  // no shell reads CRLF
      writeFile(extras.back(), withUnixLines(text));
      fs::permissions(extras.back(), static_cast<fs::perms>(0755));
    } else {
      extras.push_back(extra);
    }
  }
  if (!paths.empty()) {
    extras.push_back(folder / "conffiles");
    writeFile(extras.back(), join({paths.begin(), paths.end()}, "\n") + "\n");
  }
  settings.set("DEBIAN_PACKAGE_CONTROL_EXTRA", join(extras, ";"));
}

// CPack indents the lines as deb-control(5) asks, but keeps them in a CMake list, which does not split after a lone
// bracket. After one in the body, lines are joined here. With one in the summary CPack sees a single line, and passes
// it on as it is unless it starts with an "s"; so that text is laid out here.
std::string debDescription(const std::string& summary, const std::string& body) {
  const auto hasLoneBracket = [](const std::string& text) {
    return std::ranges::count(text, '[') != std::ranges::count(text, ']');
  };
  std::string text = (summary.starts_with('s') ? " " : "") + summary;
  for (const Line& line : splitLines(body)) {
    if (hasLoneBracket(summary)) {
      text.append("\n ").append(trim(line.text).empty() ? "." : line.text);
    } else {
      text.append(hasLoneBracket(text) ? " " : "\n").append(line.text);
    }
  }
  return text;
}

void setUpDeb(CPackSettings& settings, const PackageFacts& facts, const fs::path& folder) {
  const Version& version = facts.job.tarball.version;
  settings.set("DEBIAN_FILE_NAME", "DEB-DEFAULT");
  settings.set("DEBIAN_PACKAGE_RELEASE", version.debRelease());
  settings.setDefault("DEBIAN_PACKAGE_MAINTAINER", facts.maintainer());
  settings.setDefault("DEBIAN_PACKAGE_HOMEPAGE", facts.homepage());
  settings.setDefault("DEBIAN_PACKAGE_SHLIBDEPS", "ON");
  if (const std::string source = facts.nameOf("Unspecified"); source != facts.nameOf(facts.component.name)) {
    settings.setDefault("DEBIAN_PACKAGE_SOURCE", source);
  }
  settings.setDefault("DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION", "ON");
  const std::string ownText = settings.get({"DEBIAN_DESCRIPTION", "DEBIAN_PACKAGE_DESCRIPTION"});
  settings.set("DEBIAN_PACKAGE_DESCRIPTION",
               debDescription(facts.summary(), ownText.empty() ? facts.description() : ownText));

  const std::string epoch = settings.get({"DEBIAN_PACKAGE_EPOCH"});
  for (const std::string& name : facts.siblings()) {
    settings.append("DEBIAN_PACKAGE_DEPENDS",
                    fmt::format("{} (= {}{})", name, epoch.empty() ? "" : epoch + ":", version.debVersion()), ", ");
  }
  for (const Component& component : facts.build.components()) {
    for (const fs::path& libraries : component.libraryFolders) {
      settings.append("DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS", libraries, ";");
    }
  }
  addControlFiles(settings, facts.component, folder);
  writeDebianDocuments(facts, folder / "documents");
  settings.append("INSTALLED_DIRECTORIES", (folder / "documents").native() + ";/", ";");
}

struct Generator {
  std::string name;
  std::string family;  // in the names of its variables
  std::string extension;
  void (*setUp)(CPackSettings& settings, const PackageFacts& facts, const fs::path& folder);
};

fs::path packComponent(const Generator& generator, const PackageFacts& facts, const Log& log) {
  const BuildEnvironment& environment = facts.job.environment;
  const fs::path folder = environment.folder() / "cpack" / generator.name / facts.component.root.filename();
  fs::create_directories(folder);

  CPackSettings settings = facts.project.forComponent(generator.family, facts.component.name);
  const std::string name = facts.nameOf(facts.component.name);
  for (const std::string& prefix : {std::string(), generator.family + "_"}) {
    settings.set(prefix + "PACKAGE_NAME", name);
    settings.set(prefix + "PACKAGE_VERSION", facts.job.tarball.version.number);
  }
  settings.set("GENERATOR", generator.name);
  settings.set("PACKAGE_FILE_NAME", "root");
  settings.set("PACKAGE_DESCRIPTION", name);  // CPack insists on one, though the format's own is used
  settings.set("PACKAGING_INSTALL_PREFIX", "/");
  settings.set("INSTALLED_DIRECTORIES", facts.component.root.native() + ";/");
  // The tree is installed, stripped and split already.
  for (const char* unwanted : {"_COMPONENT_INSTALL", "_DEBUGINFO_PACKAGE", "_PACKAGE_RELOCATABLE"}) {
    settings.set(generator.family + unwanted, "OFF");
  }
  generator.setUp(settings, facts, folder);

  writeFile(folder / "settings.cmake", settings.script());
  log.run(environment.command({"cpack", "--config", folder / "settings.cmake"}, folder));
  return packagesIn(folder, generator.extension).front();
}

std::vector<fs::path> pack(const Generator& generator, const PackageJob& job, const CMakeBuild& build, const Log& log) {
  const CPackSettings project = CPackSettings::read(job.environment, build.folder(), generator.name);
  std::vector<PackageFacts> facts;
  std::map<std::string, std::string> componentOfPackage;
  for (const Component& component : build.components()) {
    facts.push_back({job, build, project, component, generator.family});
    const auto [other, isNew] = componentOfPackage.emplace(facts.back().nameOf(component.name), component.name);
    if (!isNew) {
      throw Error("components {} and {} would both become the package {}; merge or rename them", other->second,
                  component.name, other->first);
    }
  }
  std::vector<fs::path> packages(facts.size());
  forEachInParallel(facts.size(), job.environment.jobs(),
                    [&](size_t i) { packages[i] = packComponent(generator, facts[i], log); });
  return packages;
}

}  // namespace

std::vector<fs::path> packRpms(const PackageJob& job, const CMakeBuild& build, const Log& log) {
  return pack({"RPM", "RPM", ".rpm", setUpRpm}, job, build, log);
}

std::vector<fs::path> packDebs(const PackageJob& job, const CMakeBuild& build, const Log& log) {
  return pack({"DEB", "DEBIAN", ".deb", setUpDeb}, job, build, log);
}

}  // namespace berth::release
