#include "buildtools/release/source/selection.hpp"

#include <algorithm>
#include <future>

#include "buildtools/release/source/commit_tree.hpp"
#include "buildtools/release/source/folder_tree.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

struct TaggedCommit {
  std::string tag;
  std::string commit;
};

std::optional<TaggedCommit> findTagged(const Repository& repository, const Project& project) {
  const std::optional<std::string> tag = project.findOwnTag(repository.tags());
  if (!tag) {
    return std::nullopt;
  }
  return TaggedCommit{*tag, repository.requireCommit("refs/tags/" + *tag)};
}

// A shallow clone lacks the tags and commits beyond its depth, so its remote has to say.
bool isReleasedOnRemote(const Repository& repository, const std::string& remote, const Project& project,
                        const std::string& commit, const fs::path& scratch) {
  const Outcome listing = capture(repository.command({"ls-remote", "--tags", "--refs", "--", remote}));
  if (listing.status != 0) {
    throw Error(
        "a snapshot's version depends on whether {} is tagged. This clone is shallow, and its remote does not answer; "
        "build from a full clone, or run `git remote remove {}` to go by the tags that are here:\n{}",
        project.meta.version().text(), remote, trim(listing.errors));
  }
  std::vector<std::string> tags = split(listing.output, '\n');
  for (std::string& line : tags) {
    line.erase(0, line.find("refs/tags/") + std::string_view("refs/tags/").size());
  }
  const std::optional<std::string> tag = project.findOwnTag(tags);
  if (!tag) {
    return findTagged(repository, project).has_value();
  }
  const std::vector<std::string> history = repository.remoteHistory(remote, "refs/tags/" + *tag, scratch / "history");
  return history.at(0) == commit || !std::ranges::contains(history, commit);
}

// The commits that lead up to a tag stay below it, whenever they are built.
bool isReleased(const Repository& repository, const Project& project, const std::string& commit,
                const fs::path& scratch) {
  const std::optional<TaggedCommit> tagged = findTagged(repository, project);
  if (tagged && repository.isAncestorOrSame(tagged->commit, commit)) {
    return true;
  }
  if (tagged && repository.isAncestorOrSame(commit, tagged->commit)) {
    return false;
  }
  const std::optional<std::string> remote = repository.isShallow() ? repository.usualRemote() : std::nullopt;
  return remote ? isReleasedOnRemote(repository, *remote, project, commit, scratch) : tagged.has_value();
}

// For --nosnapshot with no -r.
TaggedCommit requireTagged(const Repository& repository, const Project& project, const std::string& head) {
  const std::optional<TaggedCommit> tagged = findTagged(repository, project);
  if (!tagged) {
    project.requireAgreement(repository.tags({"--points-at", head}));
    throw Error("{} is not tagged: there is no {}; run `berth-build tag` or `git fetch --tags`, or build a --snapshot",
                project.meta.version().text(), project.tagName());
  }
  if (!repository.isAncestorOrSame(head, tagged->commit)) {
    throw Error(
        "HEAD has moved past the tag {0}; build the release with -r {0}, build HEAD as a --snapshot, or bump and tag a "
        "new version",
        tagged->tag);
  }
  return *tagged;
}

// Returns whether there are edits to build.
bool checkEdits(const Repository& repository, const SourceRequest& request) {
  const std::vector<std::string> edited = repository.editedFiles();
  if (!edited.empty() && !request.dirty) {
    throw Error(
        "these tracked files have uncommitted edits:\n{}Commit them, build {}the last commit with -r HEAD, or "
        "include them with --dirty.",
        indentedList(edited), request.snapshot ? "" : "a tagged release with -r TAG or ");
  }
  for (const std::string& path : edited) {
    const fs::path folder = repository.workTree() / path;
    if (!fs::is_symlink(folder) && fs::exists(folder / ".git") && !openCheckout(folder).editedFiles().empty()) {
      throw Error("--dirty does not reach into submodule {}; commit its edits there", path);
    }
  }
  return !edited.empty();
}

Selection selectCommit(const SourceRequest& request, const Repository& repository, const fs::path& scratch) {
  const std::string revision = request.revision.value_or("HEAD");
  // Looking for edits takes as long as all the rest, and unless they are wanted, its only result can be a refusal.
  const std::shared_future<bool> edits = std::async(
      std::launch::async, [request, repository] { return !request.revision && checkEdits(repository, request); });
  std::string commit = repository.requireCommit(revision);
  const bool edited = (request.dirty || !request.snapshot) && edits.get();
  const SealedRepository sealed(repository, scratch / "sealed");
  std::string commitWithEdits;
  // A snapshot's commit is settled already, so its files can be listed meanwhile.
  std::future<std::unique_ptr<CommitTree>> tree =
      std::async(request.snapshot && !edited ? std::launch::async : std::launch::deferred, [&] {
        repository.fetchMissingFiles(commit);
        return std::make_unique<CommitTree>(sealed, edited ? commitWithEdits : commit, scratch);
      });
  Project project = edited ? projectIn(repository.workTree()) : projectAt(repository, commit, revision);

  std::optional<TaggedCommit> tagged;
  if (!request.snapshot && !request.revision) {
    tagged = requireTagged(repository, project, commit);
    if (!edited) {
      const Version wanted = project.meta.version();
      commit = tagged->commit;
      project = projectAt(repository, commit, tagged->tag);
      project.meta.requireAgreement(tagged->tag, wanted);
    }
  } else if (!request.snapshot) {
    project.requireAgreement({revision});
    tagged = findTagged(repository, project);
    if (tagged && tagged->commit != commit) {
      warn(
          fmt::format("{} is not the commit tagged {}, yet its files get that release's names", revision, tagged->tag));
    }
  }

  Selection selection{project, project.meta.version(), repository.commitTime(commit), nullptr, commit};
  if (request.snapshot) {
    selection.version =
        selection.version.snapshot(selection.time, commit, isReleased(repository, project, commit, scratch));
  }
  if (edited) {
    commitWithEdits = sealed.commitEdits(commit);
    selection.version = selection.version.dirty(commitWithEdits);
  } else if (tagged && tagged->commit == commit) {
    sealed.revealTag(tagged->tag);
    selection.tag = tagged->tag;
    selection.isTagSigned = repository.isTagSigned(tagged->tag);
  }
  selection.version = project.marked(selection.version);
  if (request.snapshot && request.snapshotRelease) {
    selection.version.release = *request.snapshotRelease;
  }
  selection.files = edited ? filesIn(repository.workTree()) : filesAt(repository, commit);
  selection.tree = tree.get();
  selection.requireNoStrayEdits = [edits] { edits.get(); };
  if (edits.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    selection.requireNoStrayEdits();
  }
  return selection;
}

// A tarball's META already carries the version that it was built as.
Selection selectTarball(const SourceRequest& request, const Location& location) {
  if (request.revision || request.dirty) {
    throw Error("a tarball has no commits or edits; leave out -r and --dirty");
  }
  const Project project = Project::read(filesIn(location.folder), request.source + ":META");
  return {.project = project,
          .version = project.marked(project.meta.version()),
          .time = location.tarballTime,
          .tree = std::make_unique<FolderTree>(location.folder),
          .givenTarball = location.tarball,
          .files = filesIn(location.folder)};
}

}  // namespace

Selection selectSource(const SourceRequest& request, Workspace& workspace, Progress& progress) {
  const Location location = Location::open(request.source, workspace, progress);
  if (location.repository) {
    return selectCommit(request, *location.repository, workspace.folder() / "git");
  }
  if (!location.tarball.empty()) {
    return selectTarball(request, location);
  }
  throw Error(
      "'{}' is not the top of a git checkout, and only committed files ship; give -s a checkout, a bare "
      "repository, a git URL or a release tarball",
      request.source);
}

}  // namespace berth::release
