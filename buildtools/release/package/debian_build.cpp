#include "buildtools/release/package/debian_build.hpp"

#include <re2/re2.h>

#include "buildtools/release/source/unpack.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

std::string controlField(const std::string& control, std::string_view name) {
  std::string value;
  if (!RE2::PartialMatch(control, RE2(fmt::format(R"((?im)^{}:[ \t]*(\S.*?)\s*$)", name), RE2::Latin1), &value)) {
    throw Error("debian/control has no {} field; add one", name);
  }
  return value;
}

// dpkg-buildpackage takes the version from the changelog. An epoch there stays.
void addChangelogEntry(const PackageJob& job, const fs::path& changelog, const std::string& control) {
  const std::string old = fs::exists(changelog) ? withUnixLines(readFile(changelog)) : "";
  std::string epoch;
  std::string version;
  RE2::PartialMatch(old, RE2(R"(^\s*\S+ \((\d+:)?([^)]*)\))", RE2::Latin1), &epoch, &version);
  if (version == job.tarball.version.debVersion()) {
    return;
  }
  fs::remove(changelog);  // it may be a link
  writeFile(changelog, fmt::format("{} ({}{}) unstable; urgency=medium\n\n  * Build of {}.\n\n -- {}  {}\n\n{}",
                                   controlField(control, "Source"), epoch, job.tarball.version.debVersion(),
                                   job.tarball.stem(), controlField(control, "Maintainer"),
                                   formatUtc(job.tarball.time, "%a, %d %b %Y %T +0000"), old));
}

}  // namespace

std::vector<fs::path> buildDebsFromDebianFolder(const PackageJob& job, const Log& log) {
  const fs::path top = job.environment.folder() / "deb";
  const fs::path source = top / job.tarball.stem();
  unpackTarball(job.tarballPath, source);
  const std::string control = withUnixLines(readFile(source / "debian/control"));
  addChangelogEntry(job, source / "debian/changelog", control);

  Arguments arguments = {"dpkg-buildpackage", "--build=binary", "--no-sign",
                         fmt::format("--jobs-try={}", job.environment.jobs())};
  std::vector<std::string> profiles;
  profiles.reserve(job.options.switches.size());
  for (const auto& [name, enabled] : job.options.switches) {
    profiles.push_back(
        fmt::format("pkg.{}.{}{}", controlField(control, "Source"), enabled ? "" : "no", replaceAll(name, "_", "-")));
  }
  if (!profiles.empty()) {
    arguments.push_back("--build-profiles=" + join(profiles, ","));
  }
  log.run(job.environment.command(arguments, source));
  return packagesIn(top, ".deb");
}

}  // namespace berth::release
