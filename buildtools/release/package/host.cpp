#include "buildtools/release/package/host.hpp"

#include <re2/re2.h>
#include <sys/utsname.h>

#include <ranges>
#include <set>

#include "buildtools/release/package/rpm_macros.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

// Either distribution may have the other's programs.
bool usesDpkg() { return fs::exists("/etc/debian_version"); }

}  // namespace

std::string hostDistribution() {
  const std::string text = readFile("/etc/os-release");
  std::string name = "linux";
  std::string version;
  RE2::PartialMatch(text, R"((?m)^ID=["']?([a-z0-9.-]+))", &name);
  RE2::PartialMatch(text, name == "ubuntu" ? R"((?m)^VERSION_ID=["']?([\d.]+))" : R"((?m)^VERSION_ID=["']?(\d+))",
                    &version);
  return name + version;
}

std::string hostArchitecture() {
  utsname names{};
  ::uname(&names);
  return static_cast<const char*>(names.machine);
}

Environment distributionFlags(const BuildEnvironment& environment) {
  const std::string listing =
      usesDpkg() ? outputOf(environment.command({"dpkg-buildflags", "--dump"}))
                 : expandRpmMacros(environment,
                                   "CFLAGS=%{?build_cflags}\nCXXFLAGS=%{?build_cxxflags}\nFFLAGS=%{?build_fflags}\n"
                                   "LDFLAGS=%{?build_ldflags}");
  Environment flags;
  for (const std::string& line : split(listing, '\n')) {
    const auto [name, value, _] = Assignment::of(line);
    flags[name] = value;
  }
  return flags;
}

// Both programs fail for a file that no package holds, and still answer for the others.
std::map<std::string, std::string> packagesHolding(const std::vector<std::string>& files,
                                                   const BuildEnvironment& environment) {
  constexpr ptrdiff_t kFilesAtOnce = 2000;
  static const RE2 kOwner(R"((?m)^([a-z0-9][\w.+:-]*)(?:, .*)?: /)", RE2::Latin1);
  static const RE2 kVersion(R"((?m)^([^\s/]+) (\S+)$)", RE2::Latin1);
  std::string listing;
  for (const auto some : std::views::chunk(files, kFilesAtOnce)) {
    const Arguments query = usesDpkg() ? Arguments{"dpkg-query", "--search"}
                                       : Arguments{"rpm", "--query", "--queryformat=%{NAME} %{EVR}\n", "--file"};
    listing += capture(environment.command(query + Arguments(some.begin(), some.end()))).output;
  }
  if (usesDpkg()) {
    std::set<std::string> owners;
    re2::StringPiece rest = listing;
    for (std::string name; RE2::FindAndConsume(&rest, kOwner, &name);) {
      owners.insert(name);
    }
    const Arguments query = {"dpkg-query", "--show", "--showformat=${Package} ${Version}\n"};
    listing =
        owners.empty() ? "" : capture(environment.command(query + Arguments(owners.begin(), owners.end()))).output;
  }
  std::map<std::string, std::string> versions;
  re2::StringPiece rest = listing;
  for (std::string name, version; RE2::FindAndConsume(&rest, kVersion, &name, &version);) {
    versions[name] = version;
  }
  return versions;
}

}  // namespace berth::release
