#include "buildtools/patch/install/install.hpp"

#include <algorithm>
#include <chrono>

#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/install/attributes.hpp"
#include "buildtools/patch/install/fitness.hpp"
#include "buildtools/patch/install/lineage.hpp"
#include "buildtools/patch/install/settings.hpp"
#include "common/error.hpp"
#include "common/sha256.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

class InstallPlanner {
 public:
  InstallPlanner(const Patch& patch, Situation& situation, Plan& plan)
      : patch_(patch), manifest_(patch.manifest), situation_(situation), plan_(plan) {}

  void run(bool withSettings) {
    const std::string heading =
        fmt::format("build {} cannot be installed in {}", manifest_.fix.build, situation_.tree().disk().display(""));
    checkFitness(manifest_, situation_, objections_);
    findPackages();
    objections_.raise(heading);
    plan_.event.product = plan_.event.product.empty() ? manifest_.product.name : plan_.event.product;
    if (manifest_.identified && std::ranges::any_of(manifest_.changes, isProductFile, &Change::path)) {
      plan_.event.versionAfter = manifest_.newVersion;
    }

    planChanges();
    for (const Event& earlier : situation_.installed()) {
      if (lineage_.replaces(earlier)) {
        planReverts(earlier);
      }
    }
    checkRemovedFolders();
    if (withSettings) {
      planSettings();
    }
    for (auto& entry : steps_) {
      plan_.transaction.steps.push_back(std::move(entry.second));
    }
    settle(plan_, situation_, objections_);
    objections_.raise(heading);
  }

 private:
  void findPackages() {
    for (const auto& [name, witness] : manifest_.witnesses) {
      if (situation_.state(witness).content.exists()) {
        packages_.insert(name);
      } else if (std::ranges::any_of(manifest_.changes,
                                     [&](const Change& change) { return change.packages == std::set{name}; })) {
        plan_.notes.push_back(fmt::format("The package {} is not installed here, so its files are left out.", name));
      }
    }
    if (packages_.empty() && !manifest_.witnesses.empty()) {
      objections_.add(manifest_.witnesses.begin()->second,
                      "is missing, as are the patch's other packages; name their tree");
    }
  }

  [[nodiscard]] bool isWanted(const Change& change) const {
    return change.packages.empty() || std::ranges::find_first_of(change.packages, packages_) != change.packages.end();
  }

  // Where the content that the patch expects at a path is: there, or in a superseded patch's backup.
  std::optional<std::string> locate(const Change& change) {
    const Content& found = situation_.state(change.path).content;
    const Content& expected = change.before.content;
    const Event* owner = situation_.lastToChange(change.path);
    const bool isOwnersWork =
        owner != nullptr && situation_.transactionOf(*owner).find(change.path)->after.content == found;
    const bool mayReplace =
        owner == nullptr || lineage_.supersedes(*owner) || owner->fix.isAmong(manifest_.fix.required);
    if (found == expected ||
        (manifest_.full && mayReplace && found.kind == Kind::kFile && expected.kind == Kind::kFile)) {
      return change.path;
    }
    if (!expected.exists() && found == change.after.content) {  // added by other means, or by an install of this patch
      return change.path;
    }
    if (isOwnersWork && lineage_.supersedes(*owner)) {
      for (const Event& earlier : situation_.installed()) {
        const Step* step = situation_.transactionOf(earlier).find(change.path);
        if (step != nullptr && lineage_.supersedes(earlier) && (manifest_.full || step->before.content == expected)) {
          const bool isNeeded = expected.kind == Kind::kFile && !manifest_.full;
          return !isNeeded || checkBackup(situation_, earlier, *step, objections_)
                     ? situation_.transactionOf(earlier).keptPath(*step)
                     : "";
        }
      }
    }
    if (isOwnersWork) {
      objections_.add(
          change.path,
          fmt::format("conflicts with build {}, which changed it; roll that back, or get a patch that supersedes it",
                      owner->fix.build));
    } else {
      objections_.add(
          change.path,
          fmt::format("expected {}, found {}; the patch is for another build, or this was changed here, so restore it",
                      describe(expected), describe(found)));
    }
    return std::nullopt;
  }

  // The path as it is, but with the attributes that replaced patches changed as they were before those.
  [[nodiscard]] State baseOf(const std::string& path) const {
    State base = situation_.state(path);
    const std::vector<Event>& installed = situation_.installed();
    std::ranges::for_each(installed.rbegin(), installed.rend(), [&](const Event& earlier) {
      const Step* step = lineage_.replaces(earlier) ? situation_.transactionOf(earlier).find(path) : nullptr;
      if (step == nullptr || step->isShared) {
        return;
      }
      if (step->before.content.kind != step->after.content.kind) {
        base = step->before;
      }
      const auto undo = [&](auto member) {
        if (step->before.attributes.*member != step->after.attributes.*member) {
          base.attributes.*member = step->before.attributes.*member;
        }
      };
      undo(&Attributes::mode);
      undo(&Attributes::user);
      undo(&Attributes::group);
      undo(&Attributes::xattrs);
    });
    return base;
  }

  Attributes attributesFor(const Change& change) {
    Attributes attributes = attributesAfter(change, baseOf(change.path), situation_, objections_);
    // Being on record, it tells later whether a package has replaced the file.
    if (change.after.content.isFileOrLink()) {
      attributes.modified = now_.count();
    }
    return attributes;
  }

  // Patches that add the same folder share it, and the last to be rolled back removes it.
  void shareFolder(const Change& change) {
    const std::string& path = change.path;
    const State& now = situation_.state(path);
    const Event* other = situation_.lastToChange(path);
    const Step* step = other != nullptr ? situation_.transactionOf(*other).find(path) : nullptr;
    if (other != nullptr && lineage_.replaces(*other) && !step->isShared) {
      steps_[path] = {path, now, {now.content, attributesFor(change)}};
    } else if (step != nullptr && (step->isShared || !step->before.content.isFolder())) {
      steps_[path] = {.path = path, .before = now, .after = now, .isShared = true};
      steps_[path].after.attributes.modified.reset();
    }
  }

  void planChanges() {
    std::vector<std::string> paths;
    std::ranges::transform(manifest_.changes, std::back_inserter(paths), &Change::path);
    situation_.prefetch(paths);

    std::map<std::string, std::string> placeOfOld;
    for (const Change& change : manifest_.changes) {
      const State& now = situation_.state(change.path);
      if (!isWanted(change)) {
        continue;
      }
      if (now.content.isFolder() && change.after.content.isFolder() && !change.before.content.exists()) {
        shareFolder(change);
      } else if (const std::optional<std::string> place = locate(change)) {
        placeOfOld[change.path] = *place;
        if (now.content.exists() || change.after.content.exists()) {
          steps_[change.path] = {
              change.path,
              now,
              {change.after.content, change.after.content.exists() ? attributesFor(change) : Attributes()}};
          steps_[change.path].witness =
              change.packages.size() == 1 ? manifest_.witnesses.at(*change.packages.begin()) : "";
        }
      }
    }
    size_t offset = 0;
    for (const Change& change : manifest_.changes) {
      if (change.deltaSize > 0 && isWanted(change)) {
        plan_.supplies[change.path] = {.delta = std::string_view(patch_.payload).substr(offset, change.deltaSize),
                                       .base = placeOfOld[change.source]};
      } else if (!change.linkedTo.empty() && steps_.contains(change.path)) {
        planHardLink(change);
      }
      offset += change.deltaSize;
    }
  }

  void planHardLink(const Change& change) {
    const Tree& tree = situation_.tree();
    const bool isNew = steps_.contains(change.linkedTo);
    const State& twin = isNew ? steps_.at(change.linkedTo).after : situation_.state(change.linkedTo);
    if (!tree.owns(change.linkedTo) || twin.content.kind != Kind::kFile ||
        (!manifest_.full && twin.content != change.after.content)) {
      objections_.add(change.linkedTo,
                      fmt::format("expected {}, found {}", describe(change.after.content), describe(twin.content)));
    } else if (tree.storeFor(change.path) != tree.storeFor(change.linkedTo)) {
      objections_.add(change.path, fmt::format("cannot be a hard link to {}, which is on another file system",
                                               printable(change.linkedTo)));
    }
    steps_.at(change.path).after = twin;
    steps_.at(change.path).isAlias = !isNew;
    (isNew ? plan_.supplies[change.path].twin : plan_.supplies[change.path].linkTo) = change.linkedTo;
  }

  // What a replaced patch changed, and this one does not, goes back to how it was.
  void planReverts(const Event& earlier) {
    const Transaction& transaction = situation_.transactionOf(earlier);
    for (const Step& step : transaction.steps) {
      const State& now = situation_.state(step.path);
      const Event* owner = situation_.lastToChange(step.path);
      if (step.isSettings || step.isShared || manifest_.find(step.path) != nullptr ||
          !reverted_.insert(step.path).second) {
        continue;
      }
      if (!lineage_.isSureOf(earlier) && now.content != step.before.content) {
        objections_.add(
            step.path,
            fmt::format(
                "build {} changed it, and this patch does not say whether that should stay; roll that back first",
                earlier.fix.build));
      } else if (owner != nullptr && (!lineage_.supersedes(*owner) ||
                                      situation_.transactionOf(*owner).find(step.path)->after.content != now.content)) {
        objections_.add(step.path,
                        fmt::format("has changed since build {} was installed; restore it", earlier.fix.build));
      } else if ((now.content.exists() || step.before.content.exists()) &&
                 (!step.before.content.isFileOrLink() || checkBackup(situation_, earlier, step, objections_))) {
        steps_[step.path] = {step.path, now, step.before};
        steps_[step.path].isAlias = true;
        plan_.event.versionAfter = isProductFile(step.path) ? earlier.versionBefore : plan_.event.versionAfter;
        if (step.before.content.isFileOrLink()) {
          plan_.supplies[step.path].linkTo = transaction.keptPath(step);
        }
      }
    }
  }

  // A folder that holds something of the site's stays. Deepest first.
  void checkRemovedFolders() {
    std::vector<std::string> folders;
    for (const auto& [path, step] : steps_) {
      if (step.before.content.isFolder() && !step.after.content.isFolder()) {
        folders.push_back(path);
      }
    }
    std::ranges::for_each(folders.rbegin(), folders.rend(), [&](const std::string& folder) {
      const std::vector<std::string> inside = situation_.list(folder);
      const auto kept = std::ranges::find_if(inside, [&](const std::string& path) {
        return !steps_.contains(path) || steps_.at(path).after.content.exists();
      });
      if (kept != inside.end() && steps_.at(folder).after.content.exists()) {
        objections_.add(*kept, "is in a folder that the patch replaces; move it away");
      } else if (kept != inside.end()) {
        plan_.notes.push_back(
            fmt::format("{} stays, because it holds {}.", printable(folder), printable(nameOf(*kept))));
        steps_.erase(folder);
      }
    });
  }

  // A tree whose configuration is kept elsewhere has no folder for it.
  void planFoldersOf(const std::string& file) {
    for (std::string folder = parentOf(file); !situation_.state(folder).content.exists(); folder = parentOf(folder)) {
      Attributes attributes = newAttributes(folder, situation_);
      attributes.mode = 0755;
      if (steps_.try_emplace(folder, Step{.path = folder, .after = {{Kind::kFolder}, attributes}}).second &&
          folder == parentOf(file)) {
        plan_.notes.push_back(
            fmt::format("{} is new. A configuration that is kept elsewhere has to include it.", printable(file)));
      }
    }
  }

  void planSettings() {
    std::map<std::string, std::string> texts;
    for (const Setting& setting : manifest_.fix.settings) {
      const State& now = situation_.state(setting.file);
      if (now.content.exists() && now.content.kind != Kind::kFile) {
        objections_.add(setting.file, fmt::format("is {}, so make its settings by hand, and leave out --settings",
                                                  describe(now.content)));
        continue;
      }
      std::string& text = texts.try_emplace(setting.file, situation_.read(setting.file)).first->second;
      requireText(text, setting.file);
      if (std::optional<LineEdit> edit = makeSetting(text, setting)) {
        plan_.lineEdits.push_back(*std::move(edit));
        Attributes attributes = now.content.exists() ? now.attributes : newAttributes(setting.file, situation_);
        attributes.mode = now.content.exists() ? attributes.mode : 0644;
        attributes.modified.reset();
        steps_[setting.file] = {
            .path = setting.file, .before = now, .after = {Content::ofFile(text), attributes}, .isSettings = true};
        plan_.supplies[setting.file].bytes = text;
        planFoldersOf(setting.file);
      }
    }
    plan_.event.madeSettings = !plan_.lineEdits.empty();
  }

  const Patch& patch_;
  const Manifest& manifest_;
  Situation& situation_;
  Lineage lineage_{manifest_, situation_};
  Plan& plan_;
  Objections objections_;
  std::chrono::nanoseconds now_ = std::chrono::system_clock::now().time_since_epoch();
  std::set<std::string> packages_;  // that are installed
  std::map<std::string, Step> steps_;
  std::set<std::string> reverted_;  // the first patch to change a path knows how it was
};

}  // namespace

Plan planInstall(const Patch& patch, const std::string& signer, Situation& situation, bool withSettings) {
  Plan plan;
  plan.event = situation.newEvent(Event::Action::kInstall, patch.manifest.fix);
  plan.event.manifestHash = sha256(patch.manifestText);
  plan.event.fromHash = patch.manifest.fromHash;
  plan.event.toHash = patch.manifest.toHash;
  plan.event.signer = signer;
  plan.needless = whyNeedless(patch.manifest, plan.event.manifestHash, situation);
  if (plan.needless.empty()) {
    InstallPlanner(patch, situation, plan).run(withSettings);
  }
  return plan;
}

}  // namespace berth::patch
