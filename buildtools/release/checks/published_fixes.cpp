#include <set>

#include "buildtools/patch/make/fix_file.hpp"
#include "buildtools/release/checks/built_in.hpp"
#include "common/error.hpp"

namespace berth::release {

std::string checkPublishedFixes(const Repository& repository, const Project& project, const Catalogue& catalogue) {
  std::set<std::string> described;
  for (const std::string& path :
       split(repository.run({"ls-tree", "-z", "--name-only", "HEAD", "patches/fixes/"}), '\0')) {
    if (path.ends_with(".toml")) {
      const patch::FixFile file = patch::FixFile::parse(repository.readFile("HEAD", path).value_or(""), path);
      described.insert(file.fix.fixes.begin(), file.fix.fixes.end());
    }
  }
  std::set<std::string> published;
  std::set<std::string> lacking;
  for (const PublishedPatch& patch : catalogue.patches) {
    if (patch.withdrawn.empty() && patch.target() <= project.meta.version()) {
      for (const std::string& id : patch.fixes) {
        published.insert(id);
        if (!described.contains(id)) {
          lacking.insert(fmt::format("{}, from build {}: {}", id, patch.build, patch.abstract));
        }
      }
    }
  }
  if (!lacking.empty()) {
    throw Error("these fixes are published, but are not in HEAD:\n{}Merge each, with its description in patches/fixes.",
                indentedList({lacking.begin(), lacking.end()}));
  }
  return fmt::format("HEAD has all {} published fixes", published.size());
}

}  // namespace berth::release
