#pragma once

#include <map>
#include <string>
#include <vector>

#include "buildtools/release/package/build_options.hpp"
#include "buildtools/release/run/artifact.hpp"
#include "buildtools/release/source/selection.hpp"

namespace berth::release {

// What an earlier build's manifest says.
struct Recorded {
  fs::path path;
  std::optional<std::string> commit;  // nothing for a dirty build
  std::string release;
  std::vector<std::string> with;
  std::vector<std::string> without;
  std::optional<std::string> rpmMacros;
  std::map<std::string, std::string> packages;  // the hash of each, by name
  bool hasDebs = false;
};

// Sorted by name. Empty if there is no such folder.
std::vector<Recorded> recordedIn(const fs::path& folder);

// Holds the manifest that an earlier run left for this version, if there is one, against `selection`. Refuses another
// origin, so that one name never stands for two contents. A tarball that the manifest lists keeps its commit and tag.
void continueManifest(const fs::path& earlier, Selection& selection);

// The JSON record of a build, as docs/releasing.md describes it. It holds no path, URL, user or clock time, so it is as
// reproducible as the files that it lists.
std::string manifestText(const Selection& selection, const BuildOptions& options,
                         const std::map<std::string, std::string>& toolVersions,
                         const std::vector<Artifact>& artifacts);

}  // namespace berth::release
