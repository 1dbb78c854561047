#include "buildtools/patch/install/packages.hpp"

#include <algorithm>

#include "buildtools/patch/install/execute.hpp"
#include "buildtools/patch/tree/baseline.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

// A package that has the same file gives it a time of its own.
bool isAsPatchLeftIt(const State& now, const State& left) {
  constexpr int64_t kSecond = 1'000'000'000;
  return now.content == left.content &&
         now.attributes.modified.value_or(0) / kSecond == left.attributes.modified.value_or(0) / kSecond;
}

// What all of the patches together have done to each path. What is in a folder comes before it.
using Overall = std::map<std::string, Step, std::greater<>>;

Overall overallChanges(const Situation& situation) {
  Overall overall;
  for (const Event& patch : situation.installed()) {
    for (const Step& step : situation.transactionOf(patch).steps) {
      if (!step.isSettings) {
        overall.try_emplace(step.path, step).first->second.after = step.after;
      }
    }
  }
  return overall;
}

bool isAnyFileStillPatched(const Situation& situation) {
  return std::ranges::any_of(overallChanges(situation), [&](const auto& entry) {
    const Step& step = entry.second;
    return step.before.content.isFileOrLink() && step.after.content.isFileOrLink() &&
           step.before.content != step.after.content && isAsPatchLeftIt(situation.state(step.path), step.after);
  });
}

std::vector<Step> staleAdditions(const Situation& situation) {
  std::vector<Step> removals;
  std::set<std::string> removed;
  for (const auto& [path, step] : overallChanges(situation)) {
    const State& now = situation.state(path);
    const auto isRemoved = [&](const std::string& inside) { return removed.contains(inside); };
    if (!step.before.content.exists() && step.after.content.exists() &&
        (now.content.isFolder() ? std::ranges::all_of(situation.list(path), isRemoved)
                                : isAsPatchLeftIt(now, step.after))) {
      removals.push_back({.path = path, .before = now, .keepsOld = false});
      removed.insert(path);
    }
  }
  return removals;
}

}  // namespace

void requireFixesKept(const Situation& situation, const std::vector<std::string>& packageFixes) {
  const std::vector<Event>& installed = situation.installed();
  std::vector<std::string> lacking;
  std::vector<std::string> order;
  for (const Event& patch : installed) {
    order.insert(order.begin(), patch.fix.build);
    if (std::ranges::any_of(installed, [&](const Event& later) { return supersedes(later.fix, patch.fix); })) {
      continue;
    }
    for (const std::string& id : patch.fix.fixes) {
      if (!std::ranges::contains(packageFixes, id)) {
        lacking.push_back(fmt::format("{}, from build {}: {}", id, patch.fix.build, patch.fix.abstract));
      }
    }
  }
  if (!lacking.empty()) {
    throw Error(
        "this package lacks fixes that patches have installed:\n{0}Install a release that has them, or first run "
        "`patchinstall -r {1}`. If some packages have been replaced already, run `patchinstall --forget {1}`, and "
        "install them all again.",
        indentedList(lacking), join(order, " "));
  }
}

std::vector<std::string> retirePatches(const Tree& tree, bool isLastPackage) {
  std::vector<std::string> builds;
  if (!isLastPackage && isAnyFileStillPatched(Situation::onRecord(tree))) {
    return builds;
  }
  while (true) {
    const Situation situation = Situation::onRecord(tree);
    if (situation.installed().empty()) {
      break;
    }
    const Event& newest = situation.installed().back();
    Plan plan{situation.newEvent(Event::Action::kReplaced, newest.fix)};
    plan.transaction.steps = staleAdditions(situation);
    for (const std::string& store : newest.stores) {
      plan.spent.push_back(situation.transactionOf(newest).folderIn(store));
    }
    Objections objections;
    settle(plan, situation, objections);
    objections.raise(fmt::format("what build {} added cannot be removed", newest.fix.build));
    execute(tree, plan);
    builds.push_back(newest.fix.build);
  }
  forgetBaseline(tree);
  return builds;
}

}  // namespace berth::patch
