// berth-build's command line.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "buildtools/release/commands/commands.hpp"
#include "buildtools/release/git/url.hpp"
#include "buildtools/release/tarball/compression.hpp"
#include "common/build_info.hpp"
#include "common/command_line.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/parallel.hpp"

namespace berth::release {
namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;

struct Requests {
  SourceRequest source;
  BuildRequest build{.jobs = usableCpus()};
  SourceRequest metaSource{.snapshot = false};
  MetaRequest meta;
  BumpRequest bump;
  TagRequest tag;
  CheckRequest check;
  PatchRequest patch{.jobs = usableCpus()};
  DeltaRequest delta;
  VerifyRequest verify{.jobs = usableCpus()};
  PublishRequest publish;
  ReleaseRequest release{.build = {.jobs = usableCpus()}};
};

void addSource(CLI::App& app, SourceRequest& source, const char* kinds) {
  option(app, "-s,--source", "SOURCE", source.source, fmt::format("{} (default: .)", kinds));
  option(app, "-r,--revision", "REV", source.revision, "Use this commit, whatever the checkout holds");
}

void addCheckout(CLI::App& app, std::string& checkout) {
  option(app, "-s,--source", "DIR", checkout, "The checkout (default: .)");
}

void addWork(CLI::App& app, std::string& work) {
  option(app, "--work", "DIR", work, "Work folder (default: berth-build-UID in $TMPDIR or /var/tmp)");
}

void addSite(CLI::App& app, std::optional<std::string>& site) {
  option(app, "--to", "SITE", site,
         "The download site: a folder, or [USER@]HOST:FOLDER (default: `site` in berth-build.toml)");
}

CLI::Option* addRemote(CLI::App& app, std::optional<std::string>& remote) {
  return option(app, "--remote", "NAME", remote, "Where to push (default: the branch's remote, or origin)");
}

void addCompression(CLI::App& app, std::string& compression) {
  std::vector<std::string> names;
  for (const Compression& known : compressions()) {
    names.push_back(known.extension);
  }
  option(app, "--compression", "KIND", compression, "Of the tarball: bz2 (default), gz, xz or zst")
      ->check(CLI::IsMember(names));
}

void addBuildOptions(CLI::App& app, BuildRequest& build, const char* usualFormats) {
  option(app, "-d,--output", "OUT", build.output, "Output folder (default: dist)");
  option(app, "--formats", "LIST", build.formats,
         fmt::format("Of tar, rpm, deb, srpm and dsc (default: {}, where possible)", usualFormats))
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"tar", "rpm", "deb", "srpm", "dsc", "all"}));
  addCompression(app, build.compression);
  option(app, "--with", "OPTION", build.with, "Turn a build option on")->allow_extra_args(false);
  option(app, "--without", "OPTION", build.without, "Turn a build option off")->allow_extra_args(false);
  option(app, "--rpmmacros", "FILE", build.rpmMacros, "RPM macros for the build; ~/.rpmmacros is not read");
  option(app, "-j,--jobs", "N", build.jobs, "Threads and compilers at once (default: all CPUs)")
      ->check(CLI::Range(1, 4096));
  addWork(app, build.work);
  app.add_flag("-n,--dry-run", build.dryRun, "Print the plan, and make nothing");
  app.add_flag("-q,--quiet", build.quiet, "Show no progress");
}

void addBuild(CLI::App& app, SourceRequest& source, BuildRequest& build) {
  CLI::Option* snapshot =
      app.add_flag("--snapshot")->description("Add the commit's time and hash to Release (default)");
  app.add_flag_callback(
         "--nosnapshot", [&source] { source.snapshot = false; }, "Build the release tagged for META's version")
      ->excludes(snapshot);
  addSource(app, source, "Checkout, bare repository, git URL or release tarball");
  app.add_flag("--dirty", source.dirty, "Include uncommitted edits to tracked files, and mark the version")
      ->excludes("--revision");
  addBuildOptions(app, build, "tar,rpm,deb");
  option(app, "--sign", "KEY", build.signingKey, "Sign the RPMs and SHA256SUMS with this OpenPGP key");
  app.footer(R"(Examples:
  berth-build                           a snapshot of HEAD, into dist/
  berth-build --nosnapshot -d /srv/rel  the tagged release
  berth-build -s pdsh-2.31.tar.gz --formats rpm --without readline)");
}

void addMeta(CLI::App& app, SourceRequest& source, MetaRequest& meta) {
  CLI::App& command = *app.add_subcommand("meta", "Check META, and print its fields and the names that follow");
  option(command, "FIELD", " ", meta.field, "A META key, or tag, tarball, rpm-version or deb-version");
  addSource(command, source, "Folder, META file, repository, git URL or tarball");
  command.add_flag("--snapshot,!--nosnapshot", source.snapshot,
                   "Give the names of a snapshot, or (default) of the release");
  command.add_flag("--dirty", source.dirty, "With --snapshot, mark uncommitted edits")
      ->needs("--snapshot")
      ->excludes("--revision");
  option(command, "--tag", "TAG", meta.tag, "Also check that this tag agrees with META");
  addCompression(command, meta.compression);
  addWork(command, meta.work);
  command.add_flag("--json", meta.json, "Print JSON");
  command.footer(
      "Examples:\n  berth-build meta\n  berth-build meta --snapshot tarball\n  berth-build meta -r v2.1 --json");
  command.callback([&] { runMeta(source, meta); });
}

void addBump(CLI::App& app, BumpRequest& bump) {
  CLI::App& command = *app.add_subcommand("bump", "Move META to the next version, and draft its NEWS section");
  option(command, "STEP", " ", bump.words,
         "major, minor or micro, then perhaps pre or rc; or pre, rc, final or rebuild")
      ->required();
  addCheckout(command, bump.checkout);
  command.add_flag("-n,--dry-run", bump.dryRun, "Print the changes, and write nothing");
  command.footer(R"(Examples:
  berth-build bump micro      2.6.7-1 -> 2.6.8-1
  berth-build bump minor pre  2.6.7-1 -> 2.7.0-0pre1
  berth-build bump rc         2.7.0-0pre5 -> 2.7.0-0rc1
  berth-build bump rebuild    2.6.7-1 -> 2.6.7-2)");
  command.callback([&] { runBump(bump); });
}

void addTag(CLI::App& app, TagRequest& tag) {
  CLI::App& command = *app.add_subcommand("tag", "Check that HEAD is fit for release, and tag it");
  addCheckout(command, tag.checkout);
  CLI::Option* push = command.add_flag("--push", tag.push, "Push the tag");
  addRemote(command, tag.remote)->needs(push);
  option(command, "--sign", "KEY", tag.signingKey, "Sign the tag with this OpenPGP key");
  command.add_flag("-n,--dry-run", tag.dryRun, "Run the checks, and make no tag");
  command.footer("Examples:\n  berth-build tag --dry-run\n  berth-build tag --push");
  command.callback([&] { runTag(tag); });
}

void addCheck(CLI::App& app, CheckRequest& check) {
  CLI::App& command = *app.add_subcommand("check", "Run the checks that berth-build.toml lists");
  option(command, "NAME", " ", check.names, "Run only these");
  addCheckout(command, check.checkout);
  addSite(command, check.site);
  addWork(command, check.work);
  CLI::Option* list = command.add_flag("--list", check.onlyLists, "List the checks, and run none");
  command.add_flag("--json", check.listsAsJson, "As JSON")->needs(list);
  command.footer("Examples:\n  berth-build check\n  berth-build check sanitizers");
  command.callback([&] { runCheck(check); });
}

void addVerify(CLI::App& app, VerifyRequest& verify) {
  CLI::App& command =
      *app.add_subcommand("verify", "Check a build's signatures and sums, and its tarball against its tag");
  option(command, "FOLDER,-d,--output", "FOLDER", verify.folder,
         "A build's output, or a folder of a site (default: dist)");
  option(command, "--key", "FILE", verify.keyFile, "Trust this public key alone (default: those that gpg has)");
  CLI::Option* source =
      option(command, "-s,--source", "SOURCE", verify.source, "The project's repository or git URL (default: .)");
  command.add_flag_callback(
             "--no-source", [&] { verify.withSource = false; }, "Check only signatures and sums")
      ->excludes(source);
  addWork(command, verify.work);
  command.footer(
      "Examples:\n  berth-build verify\n  berth-build verify --key key.asc -s https://example.org/demo.git downloads");
  command.callback([&] { runVerify(verify); });
}

void addSiteOptions(CLI::App& command, PublishRequest& publish) {
  addSite(command, publish.site);
  option(command, "--url", "URL", publish.url,
         "Where readers find the site, for its install commands; it is remembered");
  option(command, "--distribution", "NAME", publish.distribution,
         "What the packages are for (default: the one that built them)");
}

void addPublish(CLI::App& app, PublishRequest& publish) {
  CLI::App& command = *app.add_subcommand("publish", "Add builds and patches to a download site, or withdraw them");
  option(command, "INPUT,-d,--output", "INPUT", publish.inputs,
         "Folders of signed builds, and signed patches (default: dist, unless there is --url or --withdraw)");
  addSiteOptions(command, publish);
  option(command, "--sign", "KEY", publish.signingKey, "The OpenPGP key that signed them, and signs the site")
      ->required();
  CLI::Option* withdraw =
      option(command, "--withdraw", "WHAT", publish.withdrawn, "Take a version, or a patch's build, out of the indexes")
          ->allow_extra_args(false);
  option(command, "--reason", "TEXT", publish.reason, "Why, for the download page")->needs(withdraw);
  addWork(command, publish.work);
  command.add_flag("-n,--dry-run", publish.dryRun, "Say what would change, and change nothing");
  command.add_flag("-q,--quiet", publish.quiet, "Show no progress");
  command.footer(R"(Examples:
  berth-build publish --to /srv/www/demo --sign KEY
  berth-build publish --to www@example.org:/srv/demo --sign KEY fix239508.patch
  berth-build publish --to /srv/www/demo --sign KEY --withdraw 2.6.7-1 --reason 'Loses jobs')");
  command.callback([&] { runPublish(publish); });
}

void addRelease(CLI::App& app, ReleaseRequest& release) {
  CLI::App& command = *app.add_subcommand("release", "Check, tag, build, sign, push and publish HEAD");
  addCheckout(command, release.checkout);
  option(command, "--sign", "KEY", release.build.signingKey, "The OpenPGP key for the tag, the files and the site")
      ->required();
  addSiteOptions(command, release.publish);
  addRemote(command, release.remote);
  addBuildOptions(command, release.build, "all");
  command.footer(
      "After a failure, the same command goes on where it stopped.\n\nExamples:\n  berth-build release --sign KEY --to "
      "/srv/www/demo");
  command.callback([&] { runRelease(release); });
}

void addPatch(CLI::App& app, PatchRequest& patch) {
  CLI::App& command = *app.add_subcommand("patch", "Make a binary patch, for patchinstall");
  option(command, "--from", "OLD", patch.from, "An install tree, a folder of packages, or a git revision")->required();
  option(command, "--to", "NEW", patch.to, "The same, with the fix")->required();
  option(command, "--fix", "FIX.toml", patch.fix, "The fix's description")->required();
  option(command, "-o,--output", "PATCH", patch.output, "The patch; its readme is written beside it")->required();
  option(command, "--sign", "KEY", patch.signingKey, "Sign it with this OpenPGP key");
  command.add_flag("--full", patch.full, "Ship whole files, for sites that built the same version themselves");
  option(command, "-s,--source", "DIR", patch.source, "The repository of the revisions (default: .)");
  option(command, "--released", "DIR", patch.released, "Where the revisions' manifests are (default: its dist)");
  option(command, "-j,--jobs", "N", patch.jobs, "Files at once (default: all CPUs)")->check(CLI::Range(1, 4096));
  addWork(command, patch.work);
  command.add_flag("-q,--quiet", patch.quiet, "Show no progress");
  command.footer(R"(Examples:
  berth-build patch --from berth-1-0-0-1 --to HEAD --fix patches/fixes/239508.toml --sign KEY -o fix239508.patch
  berth-build patch --from /srv/old --to /srv/new --fix fix.toml --full -o fix239508-full.patch)");
  command.callback([&] { runPatch(patch); });
}

void addDelta(CLI::App& app, DeltaRequest& delta) {
  CLI::App& command = *app.add_subcommand("delta", "Make or apply the binary delta of one file");
  option(command, "OLD", " ", delta.old, "The old file")->required();
  option(command, "INPUT", " ", delta.input, "The new file; with --apply, the delta")->required();
  option(command, "OUTPUT", " ", delta.output, "The delta; with --apply, the new file")->required();
  command.add_flag("--apply", delta.apply, "Make the new file from the old one and a delta");
  command.footer("Examples:\n  berth-build delta OLD NEW DELTA\n  berth-build delta --apply OLD DELTA NEW");
  command.callback([&] { runDelta(delta); });
}

void parseAndRun(CLI::App& app, int argc, char** argv) {
  Requests requests;
  app.set_version_flag("--version",
                       fmt::format("berth-build {} (API {}){}", berthVersion(), berthApiVersion(), berthSitePatches()));
  app.require_subcommand(0, 1);
  addBuild(app, requests.source, requests.build);
  addMeta(app, requests.metaSource, requests.meta);
  addBump(app, requests.bump);
  addTag(app, requests.tag);
  addCheck(app, requests.check);
  addRelease(app, requests.release);
  addVerify(app, requests.verify);
  addPublish(app, requests.publish);
  addPatch(app, requests.patch);
  addDelta(app, requests.delta);
  // `berth-build --dry-run tag` must not make a tag, nor `berth-build -s DIR bump` change another checkout.
  for (CLI::App* command : app.get_subcommands({})) {
    command->preparse_callback([&app, command](size_t) {
      if (!app.parse_order().empty()) {
        throw CLI::ValidationError(fmt::format("put the options after '{}'", command->get_name()));
      }
    });
  }
  app.parse(argc, argv);
  if (app.get_subcommands().empty()) {
    runBuild(requests.source, requests.build);
  }
  if (std::fflush(stdout) != 0) {
    throw systemError("write", "standard output");
  }
}

int fail(const std::string& message, int status) {
  std::cerr << "berth-build: " << (interrupted() ? "interrupted" : withoutCredentials(message)) << '\n';
  exitIfInterrupted();
  return status;
}

int run(int argc, char** argv) {
  watchForInterrupts();
  CLI::App app("Turns a commit of a project with a META file into a tarball, RPMs and DEBs.", "berth-build");
  try {
    parseAndRun(app, argc, argv);
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return fail(fmt::format("{}; see --help", error.what()), kBadUsage);
  }
}

}  // namespace
}  // namespace berth::release

int main(int argc, char** argv) {
  try {
    return berth::release::run(argc, argv);
  } catch (const std::exception& error) {
    return berth::release::fail(error.what(), berth::release::kFailed);
  }
}
