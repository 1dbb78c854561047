// patchinstall --cluster.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "buildtools/patch/commands/commands.hpp"
#include "buildtools/patch/commands/console.hpp"
#include "buildtools/patch/tree/history.hpp"
#include "common/interrupt.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

// A patch's fix, or for a rollback just its build number.
Fix fixNamed(const std::string& name, const InstallRequest& request, const Site& site) {
  if (!request.rollBack) {
    return readPatch(
               name,
               [](const std::string&, const std::string& signature) {
                 if (signature.empty()) {
                   throw Error("it is not signed, and a cluster's hosts take only signed patches; get a signed one");
                 }
               })
        .manifest.fix;
  }
  if (!isBuildName(name)) {
    return {readPatch(name).manifest.fix.build};
  }
  const std::vector<Event> events = History::load(site.tree()).events;
  if (isNumber(name)) {
    return {name};
  }
  const Event* known = findNewest(events, name);
  if (known == nullptr) {
    throw Error("this host has never had {}; give its build number", name);
  }
  return {known->fix.build};
}

// It has said why if it fails.
bool runPatcher(const Arguments& arguments) {
  const File output = File::duplicate(STDOUT_FILENO, "standard output");
  const File errors = File::duplicate(STDERR_FILENO, "standard error");
  return Process({.arguments = arguments, .needsTerminal = true}, {nullptr, &output, &errors}).wait() == 0;
}

bool rollOut(const std::string& name, const InstallRequest& request, const Site& site) {
  const Fix fix = fixNamed(name, request, site);
  Arguments command = {findPatcher(site),
                       "drive",
                       "--build=" + fix.build,
                       fmt::format("--wave={}", request.waveSize),
                       fmt::format("--timeout={}", request.timeout),
                       "--canary=" + request.canary,
                       "--patch=" + (request.rollBack ? "" : name)};
  bool withSettings = request.settings;
  const auto settingsFlag = [&] {
    return withSettings && !fix.settings.empty() ? Arguments{"--settings"} : Arguments();
  };
  if (request.checkOnly || !request.silent) {
    if (const bool passes = runPatcher(command + settingsFlag() + Arguments{"--check"}); !passes || request.checkOnly) {
      return passes;
    }
    if (!ask("Go ahead?")) {
      throw Error("nothing was changed");
    }
    withSettings = withSettings || (!fix.settings.empty() && ask("Make the settings too?"));
    command.emplace_back("--no-plan");
  }
  try {
    if (!runPatcher(command + settingsFlag())) {
      return false;
    }
  } catch (const Error&) {
    if (interrupted()) {
      throw Error("the cluster goes on by itself; run this again to follow it{}",
                  request.rollBack ? "" : ", or with -r to take the patch back");
    }
    throw;
  }
  if (!withSettings) {
    sayUnmadeSettings(fix);
  }
  return true;
}

}  // namespace

bool runOnCluster(const InstallRequest& request) {
  const Site site(request.site);
  return std::ranges::all_of(request.patches, [&](const std::string& name) { return rollOut(name, request, site); });
}

}  // namespace berth::patch
