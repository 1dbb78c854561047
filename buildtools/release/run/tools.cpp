#include "buildtools/release/run/tools.hpp"

#include <archive.h>
#include <re2/re2.h>

#include <ranges>

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

std::string versionOf(Command command) {
  command.arguments.emplace_back("--version");
  const std::string text = outputOf(command);
  return text.substr(0, text.find('\n'));
}

}  // namespace

void requireTools(const Formats& formats, const BuildEnvironment& environment) {
  std::vector<std::string> missing;
  for (const auto& [program, package] : formats.programs()) {
    if (!environment.has(program)) {
      missing.push_back(fmt::format("{} (Debian package {})", program, package));
    }
  }
  if (!missing.empty()) {
    throw Error(
        "the packages need programs that are not on PATH, outside your home folder:\n{}Install them, or make "
        "less with --formats.",
        indentedList(missing));
  }
  if (formats.anyPackage() &&
      !RE2::FullMatch(environment.folder().native(), RE2(R"([\w./+\x80-\xff-]+)", RE2::Latin1))) {
    throw Error("rpmbuild and make cannot work in {}; give --work a path of letters, digits and _ . + - only",
                environment.folder().parent_path().native());
  }
}

std::map<std::string, std::string> toolVersions(const Formats& formats, const PackageJob& job) {
  const Compression& compression = *job.tarball.compression;
  std::map<std::string, std::string> versions = {{"berth-build", berthVersion()},
                                                 {"libarchive", archive_version_string()},
                                                 {compression.tool, compression.toolVersion()}};
  if (findProgram("git", userEnvironment())) {
    versions["git"] = versionOf({{"git"}});
  }
  auto programs = std::ranges::to<std::vector>(std::views::keys(formats.programs()));
  if (formats.rpm || formats.deb) {
    programs.insert(programs.end(), {"cc", "c++", "ld"});
  }
  for (const std::string& program : programs) {
    if (job.environment.has(program)) {
      versions[program] = versionOf(job.environment.command({program}));
    }
  }
  return versions;
}

}  // namespace berth::release
