#include "buildtools/release/package/cmake/debian_documents.hpp"

#include "buildtools/release/package/debian_build.hpp"
#include "buildtools/release/tarball/compression.hpp"

namespace berth::release {

void writeDebianDocuments(const PackageFacts& facts, const fs::path& root) {
  const std::string name = facts.nameOf(facts.component.name);
  const auto isWanted = [&](const fs::path& path) {
    const bool isAbsent = !fs::exists(fs::symlink_status(facts.component.root / path));
    if (isAbsent) {
      fs::create_directories((root / path).parent_path());
    }
    return isAbsent;
  };
  const auto copyFirst = [&](const std::string& own, std::vector<fs::path> candidates, const fs::path& path) {
    for (const char* folder : kDebianFolders) {
      candidates.insert(candidates.begin(), fs::path(folder) / own);
    }
    for (const fs::path& candidate : candidates) {
      if (fs::is_regular_file(facts.build.source() / candidate) && isWanted(path)) {
        writeFile(root / path, readFile(facts.build.source() / candidate));
        return;
      }
    }
  };

  fs::create_directories(root);
  const fs::path documents = fs::path("usr/share/doc") / name;
  if (isWanted(documents / "changelog.Debian.gz")) {
    const std::string epoch = facts.project.get({"DEBIAN_PACKAGE_EPOCH"});
    writeGzipped(root / documents / "changelog.Debian.gz",
                 facts.job.tarball.changelog().debText(facts.nameOf("Unspecified"), epoch.empty() ? "" : epoch + ":",
                                                       facts.maintainer()));
  }
  copyFirst("copyright", {"COPYRIGHT", "LICENSE", "COPYING"}, documents / "copyright");
  copyFirst(name + ".lintian-overrides", {}, fs::path("usr/share/lintian/overrides") / name);
}

}  // namespace berth::release
