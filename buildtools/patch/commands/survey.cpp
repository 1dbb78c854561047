// pversions --cluster.
#include <algorithm>
#include <array>

#include "buildtools/patch/commands/commands.hpp"
#include "buildtools/patch/format/json.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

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
