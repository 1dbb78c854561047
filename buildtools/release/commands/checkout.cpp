#include "buildtools/release/commands/checkout.hpp"

#include "common/error.hpp"

namespace berth::release {
namespace {

std::vector<ReleaseTag> releasesBehindHead(const Repository& repository, const Project& project) {
  if (repository.isShallow()) {
    throw Error("this clone is shallow, so its last release cannot be seen; run `git fetch --unshallow --tags`");
  }
  return project.releaseTags(repository.tags({"--merged", repository.requireCommit("HEAD")}));
}

}  // namespace

std::optional<ReleaseTag> lastRelease(const Repository& repository, const Project& project) {
  const std::vector<ReleaseTag> releases = releasesBehindHead(repository, project);
  return releases.empty() ? std::nullopt : std::optional(releases.back());
}

std::optional<ReleaseTag> previousRelease(const Repository& repository, const Project& project) {
  std::vector<ReleaseTag> releases = releasesBehindHead(repository, project);
  std::erase_if(releases, [&](const ReleaseTag& release) { return release.version >= project.meta.version(); });
  return releases.empty() ? std::nullopt : std::optional(releases.back());
}

void requireClean(const Repository& repository) {
  if (const std::vector<std::string> edited = repository.editedFiles(); !edited.empty()) {
    throw Error("these tracked files have uncommitted edits, which the tag would not hold:\n{}Commit or stash them.",
                indentedList(edited));
  }
}

std::string requireRemote(const Repository& repository, const std::optional<std::string>& named) {
  const std::optional<std::string> remote = named ? named : repository.usualRemote();
  if (!remote) {
    throw Error("there is no remote to push to; add one with `git remote add`, or name one with --remote");
  }
  return *remote;
}

}  // namespace berth::release
