// berth-build verify: holds a folder's files against their signatures, their sums and the repository.
#include <fcntl.h>
#include <re2/re2.h>

#include <ranges>

#include "buildtools/release/commands/commands.hpp"
#include "buildtools/release/sign/signed_files.hpp"
#include "buildtools/release/site/catalogue.hpp"
#include "buildtools/release/source/location.hpp"
#include "buildtools/release/source/tar_reader.hpp"
#include "common/error.hpp"
#include "common/mapped_file.hpp"
#include "common/status_line.hpp"

namespace berth::release {
namespace {

// All that an entry means to whoever unpacks it, by its path.
std::map<std::string, std::string> contentsOf(const fs::path& tarball) {
  std::map<std::string, std::string> contents;
  readTar(File(tarball, O_RDONLY), tarball, [&](const Entry& entry, const Content& content) {
    Sha256 hash;
    forEachBlock(content, [&](std::string_view block) { hash.add(block); });
    contents[entry.path] +=
        fmt::format("{} {} {} {}\n", static_cast<int>(entry.kind), entry.executable, hash.finish(), entry.target);
  });
  return contents;
}

// Another version of a compressor may give other bytes for the same files.
void requireSameContents(const fs::path& tarball, const fs::path& rebuilt, const std::string& origin) {
  if (sha256OfFile(tarball) == sha256OfFile(rebuilt)) {
    return;
  }
  std::map<std::string, std::string> wanted = contentsOf(rebuilt);
  std::vector<std::string> differences;
  for (const auto& [path, content] : contentsOf(tarball)) {
    const auto expected = wanted.extract(path);
    if (!expected || expected.mapped() != content) {
      differences.push_back(printable(path) + (expected ? " differs" : " was added"));
    }
  }
  for (const auto& entry : wanted) {
    differences.push_back(printable(entry.first) + " is missing");
  }
  if (!differences.empty()) {
    throw Error("{} is not what {} yields:\n{}Do not use it.", tarball.filename().native(), origin,
                indentedList(differences));
  }
}

Repository openRepository(const std::string& source, Workspace& workspace, Progress& progress) {
  std::optional<Repository> repository = Location::open(source, workspace, progress).repository;
  if (!repository) {
    throw Error("'{}' is no git repository; name the project's with -s, or leave it out with --no-source", source);
  }
  return *std::move(repository);
}

// A site keeps a withdrawn release's folder, three levels below its top.
void requireNotWithdrawn(const fs::path& given) {
  const fs::path folder = fs::canonical(given);
  const fs::path top = folder.parent_path().parent_path().parent_path();
  if (!fs::exists(top / ".site") || !fs::exists(top / "index.json")) {
    return;
  }
  for (const PublishedRelease& release :
       Catalogue::parse(std::string(MappedFile(top / "index.json").bytes())).releases) {
    if (!release.withdrawn.empty() &&
        std::ranges::contains(release.builds, folder.lexically_relative(top).native(), &PublishedBuild::folder)) {
      throw Error("the files are genuine, but the site has withdrawn them: {}", printable(release.withdrawn));
    }
  }
}

auto during(const std::string& title, const auto& work) {
  const Activity activity(title);
  return work();
}

class SourceCheck {
 public:
  SourceCheck(const VerifyRequest& request, const Keyring& keyring, Workspace& workspace, Progress& progress)
      : request_(request),
        keyring_(keyring),
        scratch_(workspace.folder()),
        repository_(openRepository(request.source, workspace, progress)) {}

  void run(const SignedFiles& files, const Recorded& build) {
    if (!build.commit) {
      throw Error("{} was built from a tarball, and names no commit; add --no-source", build.path.filename().native());
    }
    build.requireOwnName();
    if (build.tag) {
      checkTag(*build.tag, *build.commit, build.isTagSigned ? files.signer : "");
    }
    const std::string origin = build.tag ? "the tag " + *build.tag : "commit " + *build.commit;
    // A site's folder may also have another host's tarball of this version, without its manifest.
    const std::string stem = replaceAll(build.path.filename().native(), kManifestSuffix, ".tar.");
    for (const std::string& name : std::views::keys(files.sums)) {
      if (!name.starts_with(stem)) {
        continue;
      }
      const std::vector<std::string> rebuilt = during("Packing " + origin, [&] {
        return buildRelease({.source = repository_.isBare() ? repository_.gitFolder() : repository_.workTree(),
                             .revision = build.tag.value_or(*build.commit),
                             .snapshot = build.version.isSnapshot(),
                             .snapshotRelease = build.version.release},
                            {.output = scratch_ / fmt::format("rebuilt{}", ++count_),
                             .work = request_.work,
                             .formats = {"tar"},
                             .compression = fs::path(name).extension().native().substr(1),
                             .jobs = request_.jobs,
                             .quiet = true});
      });
      requireSameContents(files.folder / name, rebuilt.front(), origin);
      fmt::print("{} holds what {} yields.\n", name, origin);
    }
  }

 private:
  void checkTag(const std::string& tag, const std::string& commit, const std::string& signer) const {
    if (repository_.requireCommit("refs/tags/" + tag) != commit) {
      throw Error("the tag {} is not on commit {}, which was built; one of them is not the release", tag, commit);
    }
    if (signer.empty()) {
      warn(fmt::format("the tag {} was never signed; only the signed manifest vouches for its commit", tag));
      return;
    }
    if (const std::string other = keyring_.signerOfTag(repository_, tag); other != signer) {
      throw Error("the tag {} is signed with key {}, but the files with key {}", tag, other, signer);
    }
    fmt::print("The tag {} is signed with the same key, and is on the commit that was built.\n", tag);
  }

  const VerifyRequest& request_;
  const Keyring& keyring_;
  fs::path scratch_;
  Repository repository_;
  int count_ = 0;
};

}  // namespace

void runVerify(const VerifyRequest& request) {
  Workspace workspace(request.work);
  Progress progress(workspace, !hasStatusLine());
  const Keyring keyring(workspace.folder() / "keys", request.keyFile);
  const SignedFiles files = during("Checking the files", [&] { return SignedFiles::verify(request.folder, keyring); });
  fmt::print("{} is signed with key {}.\nAll {} files have their sums, and any RPM has that key's signature.\n",
             kChecksumList, files.signer, files.sums.size());

  std::vector<std::string> others;
  for (const std::string& name : listTree(request.folder)) {
    if (!files.sums.contains(name) && !RE2::FullMatch(name, R"(SHA256SUMS(-[0-9a-f]+)?(\.asc)?)") &&
        !name.contains('/')) {
      others.push_back(printable(name));
    }
  }
  if (!others.empty()) {
    warn("the signature does not cover these:\n" + indentedList(others));
  }
  if (request.withSource && !files.sums.empty()) {
    const std::vector<Recorded> builds = files.builds();
    if (builds.empty()) {
      throw Error("{} lists no manifest, so the files' source is not known; add --no-source", kChecksumList);
    }
    SourceCheck check(request, keyring, workspace, progress);
    for (const Recorded& build : builds) {
      check.run(files, build);
    }
  }
  requireNotWithdrawn(request.folder);
}

}  // namespace berth::release
