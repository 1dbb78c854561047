#include "buildtools/release/commands/history.hpp"

#include "common/error.hpp"

namespace berth::release {

std::optional<ReleaseTag> lastRelease(const Repository& repository, const Project& project) {
  if (repository.isShallow()) {
    throw Error("this clone is shallow, so its last release cannot be seen; run `git fetch --unshallow --tags`");
  }
  const std::vector<ReleaseTag> releases =
      project.releaseTags(repository.tags({"--merged", repository.requireCommit("HEAD")}));
  return releases.empty() ? std::nullopt : std::optional(releases.back());
}

}  // namespace berth::release
