// berth-build patch: finds or builds the two sides, and hands them to the patch maker.
#include <unistd.h>

#include <algorithm>

#include "buildtools/patch/make/maker.hpp"
#include "buildtools/patch/make/signing.hpp"
#include "buildtools/release/commands/commands.hpp"
#include "buildtools/release/run/manifest.hpp"
#include "buildtools/release/source/location.hpp"
#include "common/error.hpp"
#include "common/sha256.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

class Sides {
 public:
  Sides(const PatchRequest& request, const patch::FixFile& description, Workspace& workspace, Progress& progress)
      : request_(request), description_(description), workspace_(workspace), progress_(progress) {
    // A fix is built as the release that it is for was.
    if (const std::vector<Recorded> found = recordedIn(request.from); found.size() == 1) {
      options_ = found.front();
    }
  }

  patch::Edition open(const std::string& name) {
    const fs::path scratch = workspace_.folder() / std::to_string(++count_);
    const fs::path place = fs::exists(name) ? fs::path(name) : build(name, scratch / "built");
    patch::Edition edition;
    progress_.run("Read " + name, [&](Log&) {
      if (const std::vector<fs::path> packages = patch::packagesAt(place); !packages.empty()) {
        edition = patch::Edition::ofPackages(packages, scratch / "files");
      } else if (fs::is_directory(place)) {
        edition = patch::Edition::ofTree(fs::canonical(place), description_.exclude);
      } else {
        throw Error("{} is not an install tree, a folder of packages, a DEB or an RPM", name);
      }
    });
    return edition;
  }

 private:
  fs::path build(const std::string& revision, const fs::path& output) {
    const std::optional<Repository> repository = Repository::containing(request_.source);
    const std::optional<std::string> commit = repository ? repository->findCommit(revision) : std::nullopt;
    if (!commit) {
      throw Error(
          "'{}' is no folder, and no revision of the repository at {}; check its spelling, or name the repository with "
          "-s",
          revision, request_.source);
    }
    if (count_ == 2 && !repository->isBare() && commit == repository->findCommit("HEAD") &&
        !repository->editedFiles().empty()) {
      warn("the checkout's uncommitted edits will not be in the patch");
    }
    // The release is rebuilt under its own name. Of several records, a release's counts before a snapshot's.
    const Project project = projectAt(*repository, *commit, revision);
    const std::optional<std::string> tag = project.findOwnTag(repository->tags({"--points-at", *commit}));
    std::optional<Recorded> released;
    for (const Recorded& record : recordedIn(request_.released.value_or(fs::path(request_.source) / "dist"))) {
      if (record.commit == commit && (record.has("deb") || record.has("rpm")) &&
          (!released || !record.version.isSnapshot())) {
        released = record;
      }
    }
    if (!released && request_.released && count_ == 1) {
      throw Error("{} has no manifest of packages built from {}; name the folder that holds that release",
                  *request_.released, revision);
    }
    options_ = released ? released : options_;

    const SourceRequest source{request_.source, tag.value_or(*commit),
                               released ? released->version.isSnapshot() : !tag};
    BuildRequest job{.output = output, .work = request_.work, .jobs = request_.jobs, .quiet = request_.quiet};
    if (options_ && (options_->has("deb") || options_->has("rpm"))) {
      job.formats = {options_->has("deb") ? "deb" : "rpm"};
    }
    if (options_) {
      job.with = options_->with;
      job.without = options_->without;
    }
    if (options_ && options_->rpmMacros) {
      fs::create_directories(output.parent_path());
      job.rpmMacros = output.parent_path() / "macros";
      writeFile(*job.rpmMacros, *options_->rpmMacros);
    }
    buildRelease(source, job);
    const std::vector<fs::path> packages = patch::packagesAt(output);
    if (packages.empty()) {
      throw Error("{} has no packaging, so its installed files are not known; give install trees instead", revision);
    }
    if (released) {
      requireSame(*released, packages, revision);
    } else if (count_ == 1) {
      warn(fmt::format(
          "no manifest records {}, so its rebuild is not checked; name its release's folder with --released",
          revision));
    }
    return output;
  }

  static void requireSame(const Recorded& released, const std::vector<fs::path>& packages,
                          const std::string& revision) {
    std::vector<std::string> different;
    for (const fs::path& package : packages) {
      const auto found = std::ranges::find(released.files, package.filename().native(), &Recorded::File::name);
      if (found == released.files.end() || found->sha256 != sha256OfFile(package)) {
        different.push_back(package.filename());
      }
    }
    if (!different.empty()) {
      throw Error(
          "the rebuild of {} does not match {}, so its patch would not fit what sites have:\n{}Build with the tools "
          "that the manifest lists, or give the released packages in place of the revision.",
          revision, released.path.native(), indentedList(different));
    }
  }

  const PatchRequest& request_;
  const patch::FixFile& description_;
  Workspace& workspace_;
  Progress& progress_;
  std::optional<Recorded> options_;
  int count_ = 0;
};

}  // namespace

void runPatch(const PatchRequest& request) {
  const patch::FixFile description = patch::FixFile::parse(readFile(request.fix), request.fix);
  const std::optional<patch::Signer> signer =
      request.signingKey ? std::optional(patch::Signer(*request.signingKey)) : std::nullopt;
  const fs::path folder = fs::absolute(request.output).parent_path();
  fs::create_directories(folder);
  if (fs::is_directory(request.output) || ::access(folder.c_str(), W_OK) != 0) {
    throw Error("cannot write {}; give -o a file's name, in a folder that you can write to", request.output);
  }

  for (const std::string& input : {request.fix, request.from, request.to}) {
    if (std::error_code absent; fs::equivalent(input, request.output, absent)) {
      throw Error("{} is both an input and the output; name another output", input);
    }
  }

  Workspace workspace = Workspace::aside(request.work);
  Progress progress(workspace, request.quiet);
  Sides sides(request, description, workspace, progress);
  const patch::Edition from = sides.open(request.from);
  if (from.items.contains("usr") && !from.product.name.empty() && !from.product.isBerth()) {
    warn(
        fmt::format("{} lies in /usr, where patchinstall changes only Berth's own files, so this patch will fit only "
                    "an unpacked copy; for one that fits a host, give the packages a prefix such as /opt/{}",
                    from.product.name, from.product.name));
  }
  const patch::Edition to = sides.open(request.to);
  patch::Draft draft;
  progress.run("Make the deltas",
               [&](Log&) { draft = patch::makePatch(from, to, description, request.full, request.jobs); });
  for (const std::string& omission : draft.omissions()) {
    warn(omission);
  }
  if (signer) {
    draft.patch.signature = signer->sign(draft.patch.manifestText);
  }
  const std::string readme = request.output + ".readme.txt";
  const std::string bytes = draft.patch.bytes();
  replaceFile(request.output, bytes);
  replaceFile(readme, draft.patch.readme);
  fmt::print("{}\n{}\n", request.output, readme);
}

}  // namespace berth::release
