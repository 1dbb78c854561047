// The default command: from a commit to a tarball and packages. Build::plan() is the list of its steps.
#include <sys/stat.h>

#include <algorithm>
#include <future>

#include "buildtools/release/commands/commands.hpp"
#include "buildtools/release/package/cmake/cpack.hpp"
#include "buildtools/release/package/debian_build.hpp"
#include "buildtools/release/package/host.hpp"
#include "buildtools/release/package/rpm_macros.hpp"
#include "buildtools/release/package/spec_build.hpp"
#include "buildtools/release/run/bill_of_materials.hpp"
#include "buildtools/release/run/formats.hpp"
#include "buildtools/release/run/manifest.hpp"
#include "buildtools/release/run/output_folder.hpp"
#include "buildtools/release/run/tools.hpp"
#include "buildtools/release/source/folder_tree.hpp"
#include "buildtools/release/source/site_patches.hpp"
#include "buildtools/release/source/unpack.hpp"
#include "common/error.hpp"
#include "common/sha256.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

struct Step {
  std::string title;
  std::function<void(Log&)> run;
};

class Build {
 public:
  Build(const BuildRequest& request, BuildOptions options, OutputFolder output, Selection selection,
        Workspace& workspace)
      : options_(std::move(options)),
        output_(std::move(output)),
        selection_(std::move(selection)),
        tarball_{selection_.project.meta.name(),
                 selection_.version,
                 selection_.time,
                 selection_.project.findSpec(selection_.tree->paths()),
                 &compressionNamed(request.compression),
                 selection_.project.author(),
                 [this] { return changelog_.get(); }},
        formats_(Formats::choose(request.formats, selection_, tarball_)),
        environment_(workspace.folder(), workspace.compilerCache(), selection_.time, request.jobs) {
    if (output_.signingKey && selection_.version.isDirty()) {
      throw Error("{} holds uncommitted edits, and cannot be signed; commit them, or leave out --sign",
                  tarball_.stem());
    }
    continueManifest(output_.path / manifestName(), selection_);
    requireTools(formats_, environment_);
  }

  std::vector<Step> plan() {
    std::vector<Step> steps;
    if (const size_t count = selection_.project.series.patches.size(); count > 0) {
      steps.push_back({fmt::format("Apply {} source patch{}", count, count == 1 ? "" : "es"),
                       [this](Log&) { applySitePatches(selection_, environment_); }});
    }
    const Arguments& preparation = selection_.project.settings.prepare;
    if (!preparation.empty() && selection_.givenTarball.empty()) {  // a tarball is prepared already
      steps.push_back({"Prepare with " + displayCommand(preparation), [this](Log& log) { prepare(log); }});
    }
    steps.push_back({"Pack " + tarball_.fileName(), [this](Log&) { pack(); }});

    if (formats_.byCPack && (formats_.rpm || formats_.deb)) {
      steps.push_back({"Configure", [this](Log& log) { cmake_.configure(log); }});
      steps.push_back({"Compile", [this](Log& log) { cmake_.compile(log); }});
      if (const Arguments& test = selection_.project.settings.packageTest; !test.empty()) {
        steps.push_back({"Test with " + displayCommand(test), [this](Log& log) { cmake_.test(log); }});
      }
      steps.push_back({"Install each component", [this](Log& log) { cmake_.install(log); }});
    }
    if (formats_.rpm && formats_.byCPack) {
      steps.push_back({"Make RPMs with CPack", [this](Log& log) { add("rpm", packRpms(job_, cmake_, log)); }});
    } else if (formats_.rpm) {
      steps.push_back({"Make RPMs with rpmbuild", [this](Log& log) { add("rpm", buildRpmsFromSpec(job_, log)); }});
    }
    if (formats_.deb && formats_.byCPack) {
      steps.push_back({"Make DEBs with CPack", [this](Log& log) { add("deb", packDebs(job_, cmake_, log)); }});
    } else if (formats_.deb) {
      steps.push_back(
          {"Make DEBs with dpkg-buildpackage", [this](Log& log) { add("deb", buildDebsFromDebianFolder(job_, log)); }});
    }
    if (formats_.srpm) {
      steps.push_back({"Make the source RPM", [this](Log& log) { add("srpm", buildSourceRpm(job_, log)); }});
    }
    if (formats_.dsc) {
      steps.push_back(
          {"Make the Debian source package", [this](Log& log) { add("dsc", buildDebianSource(job_, log)); }});
    }
    if (output_.signingKey && (formats_.rpm || formats_.srpm)) {
      steps.push_back({"Sign the RPMs", [this](Log&) { signRpms(); }});
    }
    if (isForOthers()) {
      steps.push_back({"Write the bill of materials", [this](Log&) { listMaterials(); }});
    }

    steps.push_back({fmt::format("Deliver to {}, with a manifest and {}SHA256SUMS", output_.path.native(),
                                 output_.signingKey ? "signed " : ""),
                     [this](Log&) { deliver(); }});
    return steps;
  }

  [[nodiscard]] std::string describe() const {
    selection_.requireNoStrayEdits();
    std::string text =
        fmt::format("{} {} from {}\n", tarball_.project, tarball_.version.text(),
                    selection_.commit ? "commit " + *selection_.commit : selection_.givenTarball.native());
    for (const auto& [name, enabled] : options_.switches) {
      text += fmt::format("{} {}\n", enabled ? "with" : "without", name);
    }
    return text;
  }

  [[nodiscard]] const Formats& formats() const { return formats_; }
  [[nodiscard]] const std::vector<fs::path>& delivered() const { return delivered_; }

 private:
  [[nodiscard]] std::string manifestName() const { return tarball_.stem() + kManifestSuffix; }

  // A tarball alone, unsigned, is made as quickly as it can be.
  [[nodiscard]] bool isForOthers() const { return formats_.anyPackage() || output_.signingKey; }

  void prepare(const Log& log) {
    selection_.requireNoStrayEdits();
    const fs::path folder = environment_.folder() / "prepared";
    Unpacker unpacker(folder);
    tarball_.visitStamped(*selection_.tree,
                          [&](const Entry& entry, const Content& content) { unpacker.add(entry, content); });
    log.run(environment_.command(selection_.project.settings.prepare, folder));
    // Autoconf's cache differs from run to run.
    selection_.tree = std::make_unique<FolderTree>(folder, "autom4te.cache");
  }

  void pack() {
    tools_ = std::async(std::launch::async, [this] { return toolVersions(formats_, job_); });
    GrowingArtifact& file = tarballFile_.emplace(formats_.tar ? output_.nearestExisting() : environment_.folder(),
                                                 environment_.folder() / tarball_.fileName());
    tarball_.write(*selection_.tree, file.file(), environment_.jobs(), [&] { file.catchUp(); });
    selection_.requireNoStrayEdits();
    job_.tarballPath = file.path();
    if (formats_.tar) {
      artifacts_.push_back(file.finish(tarball_.fileName(), "tar"));
      const fs::path& given = selection_.givenTarball;
      if (std::error_code absent; fs::equivalent(given, output_.path / tarball_.fileName(), absent) &&
                                  sha256OfFile(given) != artifacts_.back().sha256) {
        throw Error("the new tarball would replace its source, {}; name another output folder with -d", given.native());
      }
    }
    if (formats_.rpm || formats_.srpm || (formats_.deb && options_.rpmMacros)) {
      writeRpmMacros(job_);
    }
  }

  void signRpms() {
    std::vector<fs::path> rpms;
    for (const Artifact& artifact : artifacts_) {
      if (artifact.name.ends_with(".rpm")) {
        rpms.push_back(artifact.path);
      }
    }
    output_.signingKey.value().signRpms(rpms);  // NOLINT(bugprone-unchecked-optional-access): plan() has looked
    for (Artifact& artifact : artifacts_) {
      if (artifact.name.ends_with(".rpm")) {
        artifact.unsignedSha256 = std::exchange(artifact.sha256, sha256OfFile(artifact.path));
      }
    }
  }

  void listMaterials() {
    const fs::path file = environment_.folder() / (tarball_.stem() + ".spdx.json");
    const std::vector<std::string> inputs = cmake_.components().empty() ? Arguments() : cmake_.outsideInputs();
    writeFile(file, billOfMaterials(job_, artifacts_, packagesHolding(inputs, environment_)));
    add("spdx", {file});
  }

  void deliver() {
    if (output_.signingKey && !changelog_.get().hasSection()) {
      warn(fmt::format("NEWS has no section for {}, so its changelogs and download page say nothing",
                       selection_.version.base().text()));
    }
    const fs::path manifest = environment_.folder() / manifestName();
    writeFile(manifest,
              manifestText(selection_, options_, isForOthers() ? std::optional(changelog_.get()) : std::nullopt,
                           tools_.get(), artifacts_));
    add("manifest", {manifest});
    delivered_ = output_.deliver(artifacts_);
  }

  void add(const std::string& kind, const std::vector<fs::path>& files) {
    for (const fs::path& file : files) {
      artifacts_.push_back(Artifact::of(file, kind));
    }
  }

  BuildOptions options_;
  OutputFolder output_;
  Selection selection_;
  std::shared_future<Changelog> changelog_ = std::async(std::launch::deferred, [this] {
    return selection_.project.changelog(selection_.files, selection_.version, selection_.time);
  });
  Tarball tarball_;
  Formats formats_;
  BuildEnvironment environment_;
  PackageJob job_{selection_.project, tarball_, options_, environment_};
  CMakeBuild cmake_{job_};
  std::optional<GrowingArtifact> tarballFile_;
  std::vector<Artifact> artifacts_;
  std::vector<fs::path> delivered_;
  std::future<std::map<std::string, std::string>> tools_;
};

}  // namespace

std::vector<std::string> buildRelease(const SourceRequest& source, const BuildRequest& request) {
  // The user's umask applies to the delivered files, and to nothing inside them.
  OutputFolder output{request.output, ::umask(022), std::optional<SigningKey>(request.signingKey)};
  output.requireUsable();
  BuildOptions options = BuildOptions::read(request.with, request.without, request.rpmMacros);

  Workspace workspace(request.work);
  Progress progress(workspace, request.quiet);
  Build build(request, std::move(options), std::move(output), selectSource(source, workspace, progress), workspace);

  std::ranges::for_each(build.formats().notes, warn);
  const std::vector<Step> steps = build.plan();
  if (request.dryRun) {
    fmt::print("{}", build.describe());
  }
  for (size_t i = 0; i < steps.size(); ++i) {
    const std::string title = fmt::format("[{}/{}] {}", i + 1, steps.size(), steps[i].title);
    if (request.dryRun) {
      fmt::print("{}\n", title);
    } else {
      progress.run(title, steps[i].run);
    }
  }
  return {build.delivered().begin(), build.delivered().end()};
}

std::vector<std::string> rehearseBuild(const SourceRequest& source, const BuildRequest& request) {
  const OutputFolder output{request.output};
  output.requireUsable();
  Workspace workspace(request.work);
  Progress progress(workspace, true);
  const Build build(request, BuildOptions::read(request.with, request.without, request.rpmMacros), output,
                    selectSource(source, workspace, progress), workspace);
  std::vector<std::string> kinds;
  const Formats& formats = build.formats();
  for (const auto& [kind, isMade] :
       {std::pair{"rpm", formats.rpm || formats.srpm}, std::pair{"deb", formats.deb || formats.dsc}}) {
    if (isMade) {
      kinds.emplace_back(kind);
    }
  }
  return kinds;
}

void runBuild(const SourceRequest& source, const BuildRequest& request) {
  for (const std::string& file : buildRelease(source, request)) {
    fmt::print("{}\n", file);
  }
}

}  // namespace berth::release
