#pragma once

#include <map>
#include <string>
#include <vector>

#include "buildtools/release/package/build_options.hpp"
#include "buildtools/release/run/artifact.hpp"
#include "buildtools/release/source/selection.hpp"

namespace berth::release {

constexpr const char* kManifestSuffix = ".manifest.json";

// What an earlier build's manifest says.
struct Recorded {
  struct File {
    std::string name;
    std::string kind;
    std::string sha256;  // without any signature, and so the same for a rebuild
  };

  fs::path path;
  std::string name;
  Version version;
  std::optional<std::string> commit;  // nothing for a dirty build
  std::optional<std::string> tag;
  bool isTagSigned = false;
  int64_t time = 0;
  std::string distribution;  // empty, like the next, if it made no package
  std::string architecture;
  std::vector<std::string> news;
  std::vector<std::string> with;
  std::vector<std::string> without;
  std::optional<std::string> rpmMacros;
  std::optional<std::string> sourceTarball;  // its hash, if it was built from one
  std::vector<File> files;

  static Recorded read(const fs::path& path);
  [[nodiscard]] bool has(std::string_view kind) const;
  // Refuses an untagged commit's files that have no mark to tell them from the release's.
  void requireOwnName() const;
};

// Sorted by name. Empty if there is no such folder.
std::vector<Recorded> recordedIn(const fs::path& folder);

// Holds the manifest that an earlier run left for this version, if there is one, against `selection`. Refuses another
// origin, so that one name never stands for two contents. A tarball that the manifest lists keeps its commit and tag.
void continueManifest(const fs::path& earlier, Selection& selection);

// The JSON record of a build, as docs/releasing.md describes it. It holds no path, URL, user or clock time, so it is as
// reproducible as the files that it lists.
// `news` is nothing where nobody will ask for it.
std::string manifestText(const Selection& selection, const BuildOptions& options, const std::optional<Changelog>& news,
                         const std::map<std::string, std::string>& toolVersions,
                         const std::vector<Artifact>& artifacts);

}  // namespace berth::release
