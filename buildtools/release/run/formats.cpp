#include "buildtools/release/run/formats.hpp"

#include <algorithm>
#include <set>

#include "buildtools/release/package/debian_build.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {

Formats Formats::choose(const std::vector<std::string>& asked, const Selection& selection, const Tarball& tarball) {
  const std::optional<std::string>& spec = tarball.spec;
  const auto isNamed = [&](std::string_view format) { return std::ranges::contains(asked, format); };
  const bool isFirm = !asked.empty() && !isNamed("all");
  const auto wanted = [&](std::string_view format, bool isUsual) {
    return asked.empty() ? isUsual : isNamed("all") || isNamed(format);
  };
  Formats formats{wanted("tar", true), wanted("rpm", true), wanted("deb", true), wanted("srpm", false),
                  wanted("dsc", false)};
  const std::vector<std::string> paths = selection.tree->paths();
  const std::set<std::string> shipped(paths.begin(), paths.end());
  std::vector<std::string> specs;
  std::ranges::copy_if(paths, std::back_inserter(specs), [](const std::string& p) { return p.ends_with(".spec"); });
  const Settings& settings = selection.project.settings;
  const bool hasSpec = spec && (shipped.contains(*spec) || !settings.prepare.empty());
  formats.byCPack = settings.useCPack && shipped.contains("CMakeLists.txt");

  const auto require = [&](bool& format, bool possible, std::string_view what, const std::string& reason) {
    if (format && !possible) {
      if (isFirm) {
        throw Error("cannot make {}: {}", what, reason);
      }
      formats.notes.push_back(fmt::format("no {}: {}", what, reason));
      format = false;
    }
  };
  const std::string noSpec = fmt::format("no {} ships; add one, or name another with `spec` in {}",
                                         spec.value_or(selection.project.meta.name() + ".spec"), kSettingsFile);
  require(formats.rpm, formats.byCPack || hasSpec, "RPMs", noSpec);
  require(formats.srpm, hasSpec, "source RPMs", noSpec);
  const bool hasControl = std::ranges::any_of(
      kDebianFolders, [&](const std::string& folder) { return shipped.contains(folder + "/control"); });
  const std::string noControl = "no debian/control ships; add Debian packaging, there or in deb/";
  require(formats.deb, formats.byCPack || hasControl, "DEBs", noControl);
  require(formats.dsc, hasControl, "Debian source packages", noControl);
  require(formats.dsc, tarball.compression->extension != "zst", "Debian source packages",
          "dpkg-source takes no zstd tarball; choose another --compression");
  if (hasSpec && specs.size() > 1) {
    formats.notes.push_back(
        fmt::format("`rpmbuild -t` refuses a tarball with several specs ({}); mark all but {} "
                    "export-ignore",
                    join(specs, ", "), *spec));
  }
  return formats;
}

std::map<std::string, std::string> Formats::programs() const {
  std::map<std::string, std::string> needed;
  if (rpm || srpm) {
    needed.insert({"rpmbuild", "rpm"});
  }
  if (byCPack && (rpm || deb)) {
    needed.insert({{"cmake", "cmake"}, {"ninja", "ninja-build"}, {"readelf", "binutils"}});
  }
  if (deb && byCPack) {
    // Without dpkg-shlibdeps, CPack would leave out the libraries' dependencies and say nothing.
    needed.insert({{"dpkg-shlibdeps", "dpkg-dev"}, {"file", "file"}});
  } else if (deb) {
    needed.insert({"dpkg-buildpackage", "dpkg-dev"});
  }
  if (dsc) {
    needed.insert({"dpkg-source", "dpkg-dev"});
  }
  return needed;
}

}  // namespace berth::release
