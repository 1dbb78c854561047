// berth-build check: runs the project's checklist in its checkout, and reports each item.
#include <algorithm>

#include "buildtools/release/commands/commands.hpp"
#include "buildtools/release/source/location.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

std::vector<Check> chooseChecks(std::vector<Check> checks, const std::vector<std::string>& names) {
  if (checks.empty()) {
    throw Error("the project has no checks; add [[check]] tables, each with name and run, to {}", kSettingsFile);
  }
  for (const std::string& name : names) {
    if (std::ranges::find(checks, name, &Check::name) == checks.end()) {
      throw Error("there is no check '{}' in {}", name, kSettingsFile);
    }
  }
  std::erase_if(checks, [&](const Check& check) {
    return !names.empty() && std::ranges::find(names, check.name) == names.end();
  });
  return checks;
}

}  // namespace

void runCheck(const CheckRequest& request) {
  const fs::path top = openCheckout(request.checkout).workTree();
  const std::vector<Check> checks = chooseChecks(projectIn(top).settings.checks, request.names);
  Workspace workspace(request.work);
  Progress progress(workspace, false);

  std::vector<std::string> failed;
  for (const Check& check : checks) {
    try {
      progress.run(check.name, [&](Log& log) { log.run({check.command, top}); });
    } catch (const Error& error) {
      throwIfInterrupted();
      warn(error.what());
      failed.push_back(check.name);
    }
  }
  fmt::print("{} passed, {} failed\n", checks.size() - failed.size(), failed.size());
  if (!failed.empty()) {
    throw Error("these checks failed:\n{}Run one again with `berth-build check NAME`.", indentedList(failed));
  }
}

}  // namespace berth::release
