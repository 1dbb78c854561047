// --cluster. The cluster itself is reached through berth-patcher, which comes with its commands.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "buildtools/patch/commands/commands.hpp"
#include "buildtools/patch/commands/console.hpp"
#include "buildtools/patch/format/json.hpp"
#include "buildtools/patch/install/plan.hpp"
#include "common/interrupt.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

std::string findPatcher(const Site& site) {
  const fs::path program = (site.top() == "/" ? "/usr" : site.top()) / "libexec/berth/berth-patcher";
  if (!fs::exists(program)) {
    throw Error("--cluster needs {}; name a Berth install that has its commands", program.native());
  }
  return program;
}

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
  const auto known = std::ranges::find_if(events.rbegin(), events.rend(),
                                          [&](const Event& event) { return event.fix.isAmong({name}); });
  if (known == events.rend() && !isNumber(name)) {
    throw Error("this host has never had {}; give its build number", name);
  }
  return {isNumber(name) ? name : known->fix.build};
}

// It has said why if it fails.
bool runPatcher(const Arguments& arguments) {
  const File output = File::adopt(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "standard output");
  const File errors = File::adopt(::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3), "standard error");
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
  if (!withSettings && !fix.settings.empty()) {
    say("Its settings were not made. Make them by hand:\n" + settingsText(fix));
  }
  return true;
}

struct Daemon {
  std::string name;
  std::string state;
  std::string version;
  std::string base;
  std::string installed;
  std::string running;
  bool isStale = false;
  std::string remark;
};

std::vector<Daemon> surveyDaemons(const Site& site) {
  const Outcome outcome = capture({{findPatcher(site), "survey"}});
  if (outcome.status != 0) {
    throw Error("{}", replaceAll(trim(outcome.errors), "berth-patcher: ", ""));
  }
  std::vector<Daemon> daemons;
  for (const std::string& line : split(outcome.output, '\n')) {
    std::vector<std::string> at = splitFields(line, '\t');
    at.resize(8);
    daemons.push_back({at[0], at[1], at[2], at[3], at[4], at[5], !at[6].empty(), at[7]});
  }
  return daemons;
}

std::vector<std::string> driftOf(const Daemon& daemon, const Daemon& controller) {
  std::vector<std::string> drift;
  if (daemon.state != "up") {
    return {daemon.state};
  }
  std::vector<std::string> own = split(daemon.installed, ',');
  std::vector<std::string> wanted = split(controller.installed, ',');
  if (daemon.base != controller.base || !std::ranges::is_permutation(own, wanted)) {
    drift.emplace_back("differs from the controller");
  }
  if (daemon.isStale) {
    drift.emplace_back("needs a restart");
  }
  return drift;
}

Json numbersOf(const std::string& builds) {
  Json numbers = Json::array();
  for (const std::string& build : split(builds, ',')) {
    numbers.push_back(parseNumber(build).value_or(0));
  }
  return numbers;
}

}  // namespace

bool runOnCluster(const InstallRequest& request) {
  const Site site(request.site);
  return std::ranges::all_of(request.patches, [&](const std::string& name) { return rollOut(name, request, site); });
}

void showCluster(const VersionsRequest& request) {
  const std::vector<Daemon> daemons = surveyDaemons(Site(request.site));
  std::vector<std::array<std::string, 5>> rows = {{"DAEMON", "VERSION", "INSTALLED", "RUNNING", "DRIFT"}};
  Json list = Json::array();
  size_t drifting = 0;
  for (const Daemon& daemon : daemons) {
    std::vector<std::string> drift = driftOf(daemon, daemons.front());
    drifting += drift.empty() ? 0U : 1U;
    list.push_back({{"name", daemon.name},
                    {"state", daemon.state},
                    {"version", daemon.version},
                    {"base-version", daemon.base},
                    {"installed", numbersOf(daemon.installed)},
                    {"running", numbersOf(daemon.running)},
                    {"drift", drift},
                    {"remark", daemon.remark}});
    if (!daemon.remark.empty()) {
      drift.push_back(daemon.remark);
    }
    const auto shown = [&](const std::string& text) {
      const char* blank = daemon.state == "down" ? "?" : "base";
      return text.empty() ? blank : text;
    };
    rows.push_back(
        {daemon.name, shown(daemon.version), shown(daemon.installed), shown(daemon.running), join(drift, "; ")});
  }
  if (request.json) {
    fmt::print("{}\n",
               Json{{"daemons", list}, {"drift", drifting > 0}}.dump(2, ' ', false, Json::error_handler_t::replace));
    return;
  }
  std::array<size_t, 5> widths{};
  for (const auto& row : rows) {
    std::ranges::transform(row, widths, widths.begin(),
                           [](const std::string& cell, size_t width) { return std::max(cell.size(), width); });
  }
  for (const auto& row : rows) {
    fmt::print("{}\n", trim(fmt::format("{:{}}  {:{}}  {:{}}  {:{}}  {}", row[0], widths[0], row[1], widths[1], row[2],
                                        widths[2], row[3], widths[3], row[4])));
  }
  fmt::print("{} of {} daemons run what the controller's tree has.\n", daemons.size() - drifting, daemons.size());
}

}  // namespace berth::patch
