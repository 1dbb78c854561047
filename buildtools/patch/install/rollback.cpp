#include <algorithm>

#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/install/install.hpp"
#include "buildtools/patch/install/lineage.hpp"
#include "buildtools/patch/install/settings.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

// Whether `a` counts on a setting that `b` made.
bool setsSameKey(const Event& a, const Event& b) {
  return b.madeSettings &&
         std::ranges::find_first_of(a.fix.settings, b.fix.settings, [](const Setting& x, const Setting& y) {
           return x.file == y.file && toLower(x.key) == toLower(y.key);
         }) != a.fix.settings.end();
}

bool buildsOn(const Situation& situation, const Event& later, const Event& earlier) {
  const Transaction& below = situation.transactionOf(earlier);
  const auto touches = [&](const Step& step) {
    const Step* other = below.find(step.path);
    // Its own rollback needs the folders above its files.
    const Step* parent = below.find(parentOf(step.path));
    return (other != nullptr && !step.isSettings && !step.isShared) ||
           (parent != nullptr && !parent->before.content.isFolder() &&
            situation.transactionOf(later).find(parent->path) == nullptr);
  };
  const bool isRequired =
      earlier.fix.isAmong(later.fix.required) ||
      std::ranges::find_first_of(later.fix.required, earlier.fix.superseded) != later.fix.required.end();
  return later.number > earlier.number &&
         (isRequired || supersedes(later.fix, earlier.fix) || setsSameKey(later, earlier) ||
          std::ranges::any_of(situation.transactionOf(later).steps, touches));
}

void requireNothingOnTop(const Situation& situation, const Event& patch) {
  std::vector<const Event*> stack = {&patch};
  for (const Event& later : situation.installed()) {
    if (std::ranges::any_of(stack, [&](const Event* earlier) { return buildsOn(situation, later, *earlier); })) {
      stack.push_back(&later);
    }
  }
  if (stack.size() > 1) {
    std::vector<std::string> order;
    std::ranges::transform(stack.rbegin(), stack.rend(), std::back_inserter(order),
                           [](const Event* event) { return event->fix.build; });
    throw Error("later patches build on build {}; roll back in this order: {}", patch.fix.build, join(order, " "));
  }
}

class RollbackPlanner {
 public:
  RollbackPlanner(const Event& patch, Situation& situation)
      : patch_(patch), situation_(situation), done_(situation.transactionOf(patch)) {}

  Plan run() {
    plan_.event = situation_.newEvent(Event::Action::kRollback, patch_.fix);
    plan_.event.product = patch_.product;
    plan_.event.versionAfter =
        patch_.versionBefore == patch_.versionAfter ? plan_.event.versionBefore : patch_.versionBefore;
    plan_.folderTimes = done_.folderTimes;
    for (const std::string& store : patch_.stores) {
      plan_.spent.push_back(done_.folderIn(store));
      situation_.tree().requireProtected(plan_.spent.back() + "/old");
    }
    std::vector<std::string> paths;
    for (const Step& step : done_.steps) {
      paths.push_back(step.path);
      paths.push_back(done_.keptPath(step));
    }
    situation_.prefetch(paths);

    // Deepest first, so that a folder knows what stays in it.
    std::ranges::for_each(done_.steps.rbegin(), done_.steps.rend(),
                          [&](const Step& step) { step.isSettings ? undoSettings(step) : undo(step); });
    settle(plan_, situation_, objections_);
    objections_.raise(fmt::format("build {} cannot be rolled back", patch_.fix.build));
    return std::move(plan_);
  }

 private:
  void restore(const Step& step, const State& target) {
    const State& now = situation_.state(step.path);
    // A program may be running from the patched file. One that has another name in the tree needs no keeping.
    plan_.transaction.steps.push_back({step.path, now, target, {}, !step.isAlias && !step.isSettings, step.isSettings});
    if (target.content.isFileOrLink() && checkBackup(situation_, patch_, step, objections_)) {
      plan_.supplies[step.path].linkTo = done_.keptPath(step);
    }
    if (!target.content.exists()) {
      removed_.insert(step.path);
    }
  }

  // The first patch to add a folder hands it on to those that share it.
  [[nodiscard]] bool isLastToShare(const Step& step) const {
    const std::vector<Event>& installed = situation_.installed();
    const auto other = std::ranges::find_if(installed.rbegin(), installed.rend(), [&](const Event& patch) {
      return patch.number != patch_.number && situation_.transactionOf(patch).find(step.path) != nullptr;
    });
    return other == installed.rend() || !situation_.transactionOf(*other).find(step.path)->after.content.isFolder() ||
           (!step.isShared && other->number < patch_.number);
  }

  void undo(const Step& step) {
    const Content& found = situation_.state(step.path).content;
    if (found != step.after.content && isAsBefore(situation_, patch_, step.path)) {
      return;  // put back already
    }
    if (!found.exists() && !step.witness.empty() && !situation_.state(step.witness).content.exists()) {
      return;  // removed with its package
    }
    if (found != step.after.content) {
      objections_.add(
          step.path,
          fmt::format(
              "was changed after the patch, which left {}, and now there is {}; restore that, so that no edit is lost",
              describe(step.after.content), describe(found)));
      return;
    }
    const State target = step.isShared ? State() : step.before;
    if (found.isFolder() && !target.content.isFolder()) {
      const std::vector<std::string> inside = situation_.list(step.path);
      const auto kept = std::ranges::find_if(inside, [&](const std::string& path) { return !removed_.contains(path); });
      if (kept != inside.end() && target.content.exists()) {
        objections_.add(*kept, "is in a folder that has to go; move it away");
      } else if (kept != inside.end()) {
        plan_.notes.push_back(
            fmt::format("{} stays, because it holds {}.", printable(step.path), printable(nameOf(*kept))));
      }
      if (kept != inside.end() || (!target.content.exists() && !isLastToShare(step))) {
        return;
      }
    }
    restore(step, target);
  }

  void undoSettings(const Step& step) {
    const State& now = situation_.state(step.path);
    if (now.content == step.after.content && now.attributes.mode == step.after.attributes.mode &&
        now.attributes.user == step.after.attributes.user && now.attributes.group == step.after.attributes.group) {
      restore(step, step.before);
      return;
    }
    std::string text = situation_.read(step.path);
    bool isChanged = false;
    for (const LineEdit& edit : loadLineEdits(situation_.tree(), patch_.number)) {
      if (edit.file == step.path && undoSetting(text, edit)) {
        isChanged = true;
      } else if (edit.file == step.path) {
        plan_.notes.push_back(fmt::format("{} in {} was edited or moved after the patch, and stays as it is.", edit.key,
                                          printable(edit.file)));
      }
    }
    if (isChanged) {
      State target{Content::ofFile(text), now.attributes};
      target.attributes.modified.reset();
      plan_.transaction.steps.push_back({.path = step.path, .before = now, .after = target, .isSettings = true});
      plan_.supplies[step.path].bytes = text;
    }
  }

  const Event& patch_;
  Situation& situation_;
  const Transaction& done_;
  Plan plan_;
  Objections objections_;
  std::set<std::string> removed_;
};

const Event& topPatch(const std::string& build, const Situation& situation) {
  const Event* patch = findNewest(situation.installed(), build);
  if (patch == nullptr) {
    throw Error("build {} is not installed in {}; `pversions` lists those that are", build,
                situation.tree().disk().display(""));
  }
  requireNothingOnTop(situation, *patch);
  return *patch;
}

}  // namespace

Plan planRollback(const std::string& build, Situation& situation) {
  const Event& patch = topPatch(build, situation);
  if (patch.isPruned && (patch.madeSettings || !isPutBack(situation, patch))) {
    throw Error(
        "build {0} cannot be rolled back, because its backup was pruned; reinstall the product, and run `patchinstall "
        "--forget {0}`",
        build);
  }
  return RollbackPlanner(patch, situation).run();
}

Plan planForgetting(const std::string& build, const Situation& situation) {
  const Event& patch = topPatch(build, situation);
  Plan plan{situation.newEvent(Event::Action::kRollback, patch.fix)};
  plan.event.product = patch.product;
  plan.notes = {"Only the record changes. Its files and settings stay as they are."};
  Objections objections;
  settle(plan, situation, objections);
  objections.raise(fmt::format("build {} cannot be forgotten", build));
  return plan;
}

}  // namespace berth::patch
