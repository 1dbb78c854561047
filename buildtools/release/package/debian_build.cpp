#include "buildtools/release/package/debian_build.hpp"

#include <re2/re2.h>

#include "buildtools/release/source/unpack.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

std::string controlField(const fs::path& source, std::string_view name) {
  std::string value;
  if (!RE2::PartialMatch(withUnixLines(readFile(source / "debian/control")),
                         RE2(fmt::format(R"((?im)^{}:[ \t]*(\S.*?)\s*$)", name), RE2::Latin1), &value)) {
    throw Error("debian/control has no {} field; add one", name);
  }
  return value;
}

// dpkg-buildpackage takes the version from the changelog. An epoch there stays.
void addChangelogEntry(const PackageJob& job, const fs::path& source) {
  const fs::path file = source / "debian/changelog";
  const std::string old = fs::exists(file) ? withUnixLines(readFile(file)) : "";
  std::string epoch;
  std::string version;
  RE2::PartialMatch(old, RE2(R"(^\s*\S+ \((\d+:)?([^)]*)\))", RE2::Latin1), &epoch, &version);
  if (version == job.tarball.version.debVersion()) {
    return;
  }
  Changelog changelog = job.tarball.changelog();
  if (!old.empty()) {
    changelog.dropEarlier();
  }
  fs::remove(file);  // it may be a link
  writeFile(file, changelog.debText(controlField(source, "Source"), epoch, controlField(source, "Maintainer")) +
                      (old.empty() ? "" : "\n" + old));
}

fs::path unpackWithPackaging(const PackageJob& job, const fs::path& top) {
  fs::path source = top / job.tarball.stem();
  unpackTarball(job.tarballPath, source);
  if (!fs::exists(source / "debian/control")) {
    fs::copy(source / "deb", source / "debian", fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  addChangelogEntry(job, source);
  return source;
}

}  // namespace

std::vector<fs::path> buildDebsFromDebianFolder(const PackageJob& job, const Log& log) {
  const fs::path top = job.environment.folder() / "deb";
  const fs::path source = unpackWithPackaging(job, top);
  Arguments arguments = {"dpkg-buildpackage", "--build=binary", "--no-sign",
                         fmt::format("--jobs-try={}", job.environment.jobs())};
  std::vector<std::string> profiles;
  profiles.reserve(job.options.switches.size());
  for (const auto& [name, enabled] : job.options.switches) {
    profiles.push_back(
        fmt::format("pkg.{}.{}{}", controlField(source, "Source"), enabled ? "" : "no", replaceAll(name, "_", "-")));
  }
  if (!profiles.empty()) {
    arguments.push_back("--build-profiles=" + join(profiles, ","));
  }
  log.run(job.environment.command(arguments, source));
  return packagesIn(top, ".deb");
}

// The release's own tarball is the original one. No other format takes both that and a version with a revision.
std::vector<fs::path> buildDebianSource(const PackageJob& job, const Log& log) {
  const fs::path source = unpackWithPackaging(job, job.environment.folder() / "dsc-tree");
  const fs::path top = job.environment.folder() / "dsc";
  fs::create_directory(top);
  fs::copy_file(job.tarballPath, top / fmt::format("{}_{}.orig.tar.{}", controlField(source, "Source"),
                                                   job.tarball.version.number, job.tarball.compression->extension));
  log.run(job.environment.command({"dpkg-source", "--format=3.0 (quilt)", "--build", source}, top));
  std::vector<fs::path> files;
  for (const std::string& name : listTree(top)) {
    files.push_back(top / name);
  }
  return files;
}

}  // namespace berth::release
