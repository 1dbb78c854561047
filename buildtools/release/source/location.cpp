#include "buildtools/release/source/location.hpp"

#include "buildtools/release/git/url.hpp"
#include "buildtools/release/source/unpack.hpp"
#include "common/error.hpp"

namespace berth::release {
namespace {

// A folder with a META of its own, below the top of a checkout, is another project than the checkout's.
std::optional<Repository> repositoryOf(const fs::path& folder) {
  std::optional<Repository> repository = Repository::containing(folder);
  if (repository && !repository->isBare() && fs::is_regular_file(folder / "META") &&
      !fs::equivalent(folder, repository->workTree())) {
    return std::nullopt;
  }
  return repository;
}

}  // namespace

Location Location::open(const std::string& source, Workspace& workspace, Progress& progress) {
  Location location;
  std::error_code unreadable;
  if (fs::is_directory(source, unreadable)) {
    location.repository = repositoryOf(source);
    location.folder = location.repository ? location.repository->workTree() : fs::path(source);
  } else if (fs::exists(source, unreadable)) {
    location.tarball = source;
    location.folder = workspace.folder() / "given";
    progress.run("Unpack " + location.tarball.filename().native(),
                 [&](Log&) { location.tarballTime = unpackTarball(source, location.folder); });
  } else if (isUrl(source)) {
    progress.run("Clone " + withoutCredentials(source),
                 [&](Log&) { location.repository = Repository::clone(source, workspace.folder() / "clone", true); });
  } else {
    throw Error("cannot find {}; give -s a checkout, a bare repository, a git URL or a release tarball", source);
  }
  return location;
}

Repository openCheckout(const std::string& folder) {
  std::optional<Repository> repository = fs::is_directory(folder) ? repositoryOf(folder) : std::nullopt;
  if (!repository || repository->isBare()) {
    throw Error("'{}' is not a git checkout with META at its top; run this in one, or name one with -s", folder);
  }
  return *std::move(repository);
}

FileReader filesIn(const fs::path& folder) {
  return [folder](const std::string& path) {
    return fs::is_regular_file(folder / path) ? std::optional(readFile(folder / path)) : std::nullopt;
  };
}

FileReader filesAt(const Repository& repository, const std::string& commit) {
  return [repository, commit](const std::string& path) { return repository.readFile(commit, path); };
}

Project projectIn(const fs::path& folder) {
  return Project::read(filesIn(folder), fs::equivalent(folder, ".") ? "META" : (folder / "META").native());
}

Project projectAt(const Repository& repository, const std::string& commit, const std::string& revision) {
  try {
    return Project::read(filesAt(repository, commit), revision == "HEAD" ? "META" : revision + ":META");
  } catch (const Error& error) {
    const bool hasEdits = !repository.isBare() && !repository.editedFiles().empty();
    throw Error("{}{}", error.what(),
                hasEdits ? "\nThat is of the commit. The checkout's edits do not count until they are committed." : "");
  }
}

}  // namespace berth::release
