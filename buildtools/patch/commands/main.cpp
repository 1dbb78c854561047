// The command lines of patchinstall and pversions, which are one program under two names.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "buildtools/patch/commands/commands.hpp"
#include "buildtools/patch/install/execute.hpp"
#include "common/build_info.hpp"
#include "common/command_line.hpp"
#include "common/install_tree.hpp"
#include "common/interrupt.hpp"

namespace berth::patch {
namespace {

void addSite(CLI::App& app, SiteRequest& site) {
  CLI::Option* top =
      option(app, "--top", "DIR", site.top, "The top of the install (default: $BERTH_TOP, or this program's own)");
  option(app, "-f", "ENV_FILE", site.environmentFile, "Take BERTH_TOP from this sh or csh file")->excludes(top);
}

void allowOneOf(const std::vector<CLI::Option*>& options) {
  for (auto first = options.begin(); first != options.end(); ++first) {
    std::for_each(first + 1, options.end(), [&](CLI::Option* other) { (*first)->excludes(other); });
  }
}

int patchinstall(CLI::App& app, int argc, char** argv) {
  InstallRequest request;
  app.description("Installs binary patches, and rolls them back.");
  CLI::Option* patches = option(app, "PATCH", "...", request.patches, "Patch files; with -r, also build numbers");
  addSite(app, request.site);
  CLI::Option* check =
      app.add_flag("-c,--check", request.checkOnly, "Run the checks, list the files, and change nothing");
  CLI::Option* rollBack =
      app.add_flag("-r,--rollback", request.rollBack, "Roll back, in the order given")->needs(patches);
  CLI::Option* forget =
      app.add_flag("--forget", request.forget, "Take patches off the record, after the product was installed anew")
          ->needs(patches)
          ->excludes(rollBack);
  app.add_flag("--silent", request.silent, "Ask nothing");
  app.add_flag("--settings", request.settings, "Also make the patch's settings")->excludes(rollBack);
  CLI::Option* allowUnsigned =
      app.add_flag("--allow-unsigned", request.allowUnsigned, "Accept a patch that has no signature");
  CLI::Option* cluster = app.add_flag("--cluster", request.cluster, "Do it on every host of the running cluster")
                             ->needs(patches)
                             ->excludes(forget)
                             ->excludes(allowUnsigned);
  option(app, "--wave", "N", request.waveSize, "Hosts to patch at once (default: 10)")
      ->needs(cluster)
      ->check(CLI::Range(1, 1'000'000).description(""));
  option(app, "--canary", "NODE", request.canary, "The node to try first")->needs(cluster);
  option(app, "--timeout", "SECONDS", request.timeout, "For each step on a host (default: 30)")
      ->needs(cluster)
      ->check(CLI::Range(1, 86'400).description(""));
  app.add_flag("--on-trial", request.onTrial, "Install one patch, and roll it back unless the line `keep` follows")
      ->needs(patches)
      ->excludes(cluster)
      ->excludes(rollBack)
      ->excludes(forget)
      ->excludes(check);
  const std::vector<CLI::Option*> actions = {
      patches,
      app.add_flag("--recover", request.recover, "Finish or undo an interrupted run")->excludes(check),
      option(app, "--trust", "KEY_FILE", request.trust, "Trust patches signed with this OpenPGP key")->excludes(check),
      app.add_flag("--keys,--list-keys", request.listKeys, "List the trusted keys"),
      option(app, "--revoke", "KEY", request.revoke, "Stop trusting a key, by fingerprint or name")->excludes(check),
      option(app, "--before-package", "FIX,...", request.packageFixes,
             "For scriptlets: fail if a patch has a fix that is not listed"),
      option(app, "--after-package", "EVENT", request.packageEvent,
             "For scriptlets: a package was installed or removed, or is the last")
          ->check(CLI::IsMember({"installed", "removed", "last"}))
          ->excludes(check),
      option(app, "--prune", "DAYS", request.pruneDays, "Remove the backups that are this old; 0 for all")};
  allowOneOf(actions);
  app.add_flag("--json", request.json, "List the keys as JSON")->needs("--keys");
  app.footer(R"(Examples:
  patchinstall --top /opt/berth --trust vendor.asc
  patchinstall -c fix239508.patch
  patchinstall --silent --settings fix239508.patch
  patchinstall -r 239508
  patchinstall --cluster --settings fix239508.patch

Exit status: 0 done, or nothing to do; 1 refused, or failed and undone; 2 bad usage;
3 another run holds the lock; 4 the tree needs --recover.)");
  app.parse(argc, argv);
  if (std::ranges::all_of(actions, &CLI::Option::empty)) {
    throw CLI::ValidationError("name a patch");
  }
  if (app.count("--before-package") > 0 && !request.packageFixes) {
    request.packageFixes = "";
  }
  request.rollBack = request.rollBack || request.forget;
  request.silent = request.silent || request.onTrial;
  if (request.onTrial && request.patches.size() > 1) {
    throw CLI::ValidationError("--on-trial takes one patch");
  }
  if (request.cluster) {
    return runOnCluster(request) ? kSuccess : kRefused;
  }
  runPatchinstall(request);
  return kSuccess;
}

int pversions(CLI::App& app, int argc, char** argv) {
  VersionsRequest request;
  app.description("Shows an install's version and patches.");
  addSite(app, request.site);
  allowOneOf({option(app, "-b,--build", "BUILD", request.build, "Show one installed patch, by build number or fix id"),
              option(app, "-q,--file", "FILE", request.file, "Show which patch a file is from"),
              option(app, "PATCH,-c,--contents", "PATCH", request.patch, "Show what a patch file holds"),
              app.add_flag("--verify", request.verify, "Hash the tree, and list the files that differ"),
              app.add_flag("--cluster", request.cluster, "Show what each daemon has installed and is running"),
              app.add_flag("--plain", request.plain, "Print the base version, builds and settings, for scripts")});
  app.add_flag("--json", request.json, "Print JSON");
  app.footer(
      "Examples:\n  pversions\n  pversions -q bin/berth-build\n  pversions fix239508.patch\n  pversions --cluster");
  app.parse(argc, argv);
  if (request.cluster) {
    showCluster(request);
  }
  const bool isGood = request.cluster || runPversions(request);
  if (std::fflush(stdout) != 0) {
    throw systemError("write", "standard output");
  }
  return isGood ? kSuccess : kRefused;
}

int run(int argc, char** argv) {
  const bool isQuery = fs::path(argv[0]).filename() == "pversions";
  CLI::App app("", isQuery ? "pversions" : "patchinstall");
  const auto fail = [&](const std::string& message, PatchinstallStatus status) {
    std::cerr << app.get_name() << ": " << message << '\n';
    exitIfInterrupted();
    return status;
  };
  try {
    watchForInterrupts();
    app.set_version_flag("--version", fmt::format("{} {}{}", app.get_name(), berthVersion(), berthSitePatches()));
    return isQuery ? pversions(app, argc, argv) : patchinstall(app, argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return fail(fmt::format("{}; see --help", error.what()), kBadUsage);
  } catch (const Busy& error) {
    return fail(error.what(), kTreeBusy);
  } catch (const NeedsRecovery& error) {
    return fail(error.what(), kNeedsRecovery);
  } catch (const std::exception& error) {
    return fail(error.what(), kRefused);
  }
}

}  // namespace
}  // namespace berth::patch

// NOLINTNEXTLINE(bugprone-exception-escape): only if there is no memory even to start
int main(int argc, char** argv) { return berth::patch::run(argc, argv); }
