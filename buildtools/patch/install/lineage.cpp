#include "buildtools/patch/install/lineage.hpp"

#include <algorithm>

#include "buildtools/patch/format/paths.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

void requireInPlace(const Event& patch, const Situation& situation) {
  std::vector<std::string> changed;
  for (const Step& step : situation.transactionOf(patch).steps) {
    if (situation.ownerOf(step.path) == &patch && step.before.content != step.after.content &&
        situation.state(step.path).content != step.after.content) {
      changed.push_back(printable(step.path));
    }
  }
  if (!changed.empty()) {
    throw Error(
        "build {0} is already installed, but these have changed since:\n{1}Restore them as the patch left them, or as "
        "they were before it. If the product was built and installed anew, run `patchinstall --forget {0}`.",
        patch.fix.build, indentedList(changed));
  }
}

// One that was made on top of this patch lists its fixes, but does not hold its files.
bool carries(const Event& later, const Manifest& manifest, const Situation& situation) {
  return later.fromHash == manifest.fromHash || std::ranges::none_of(manifest.changes, [&](const Change& change) {
           // A tree that takes full patches has its own bytes.
           const bool isUnpatched = manifest.full ? situation.lastToChange(change.path) == nullptr
                                                  : situation.state(change.path).content == change.before.content;
           return change.before.content != change.after.content && isUnpatched &&
                  situation.transactionOf(later).find(change.path) == nullptr;
         });
}

}  // namespace

Lineage::Lineage(const Manifest& manifest, const Situation& situation) {
  const std::vector<Event>& installed = situation.installed();
  std::set<uint64_t> beneath;  // in the tree that the patch was made from
  std::string tree = manifest.fromHash;
  std::ranges::for_each(installed.rbegin(), installed.rend(), [&](const Event& earlier) {
    if (patch::supersedes(manifest.fix, earlier.fix) || std::ranges::any_of(installed, [&](const Event& later) {
          return supersedes(later) && patch::supersedes(later.fix, earlier.fix);
        })) {
      superseded_.insert(earlier.number);
    }
    if (earlier.toHash == tree) {
      beneath.insert(earlier.number);
      tree = earlier.fromHash;
    }
  });
  findReplaced(manifest, situation, beneath);
}

void Lineage::findReplaced(const Manifest& manifest, const Situation& situation, const std::set<uint64_t>& beneath) {
  std::set<std::string> derived = {manifest.fromHash};  // that tree, and those that replaced patches made of it
  const auto isOpen = [&](const Event& earlier) {
    return supersedes(earlier) && !beneath.contains(earlier.number) && !replaces(earlier);
  };
  const auto startsAlike = [&](const Step& step) {
    const Change* change = manifest.find(step.path);
    return change != nullptr && step.before.content != step.after.content &&
           change->before.content == step.before.content;
  };
  const std::vector<Event>& installed = situation.installed();
  // Patches that do not touch can have been installed in any order.
  while (true) {
    auto next = std::ranges::find_if(
        installed, [&](const Event& earlier) { return isOpen(earlier) && derived.contains(earlier.fromHash); });
    if (next == installed.end()) {
      // One that is older than a patch beneath has been dealt with by that.
      next = std::ranges::find_if(installed, [&](const Event& earlier) {
        return isOpen(earlier) && beneath.upper_bound(earlier.number) == beneath.end() &&
               std::ranges::any_of(situation.transactionOf(earlier).steps, startsAlike);
      });
    }
    if (next == installed.end()) {
      return;
    }
    if (!guessed_.empty() || !derived.contains(next->fromHash)) {
      guessed_.insert(next->number);
    }
    replaced_.insert(next->number);
    derived.insert(next->toHash);
  }
}

bool isAsBefore(const Situation& situation, const Event& patch, const std::string& path) {
  return std::ranges::any_of(situation.installed(), [&](const Event& earlier) {
    const Step* step = earlier.number <= patch.number ? situation.transactionOf(earlier).find(path) : nullptr;
    return step != nullptr && step->before.content == situation.state(path).content;
  });
}

bool isPutBack(const Situation& situation, const Event& patch) {
  bool isAnyBack = false;
  for (const Step& step : situation.transactionOf(patch).steps) {
    if (step.isSettings || step.before.content == step.after.content) {
      continue;
    }
    const auto stepOf = [&](const Event& other) { return situation.transactionOf(other).find(step.path); };
    const bool isAsPatched =
        situation.state(step.path).content == stepOf(*situation.lastToChange(step.path))->after.content;
    // A reinstall does not remove what a patch added.
    const bool wasAdded = !stepOf(*std::ranges::find_if(situation.installed(), stepOf))->before.content.exists();
    if (!isAsBefore(situation, patch, step.path) && !(isAsPatched && wasAdded)) {
      return false;
    }
    isAnyBack = isAnyBack || !isAsPatched;
  }
  return isAnyBack;
}

std::string whyNeedless(const Manifest& manifest, const std::string& manifestHash, const Situation& situation) {
  const Fix& fix = manifest.fix;
  const std::vector<Event>& installed = situation.installed();
  if (const auto same = std::ranges::find(installed, manifestHash, &Event::manifestHash); same != installed.end()) {
    requireInPlace(*same, situation);
    return fmt::format("Build {} is already installed.", fix.build);
  }
  for (const Event& other : installed) {
    if (other.fix.build != fix.build && supersedes(other.fix, fix) && !other.fix.isAmong(fix.required) &&
        !other.fix.isAmong(fix.superseded) && carries(other, manifest, situation)) {
      return fmt::format("Build {} is superseded by build {}, which is already installed.", fix.build, other.fix.build);
    }
  }
  return {};
}

}  // namespace berth::patch
