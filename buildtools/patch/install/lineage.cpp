#include "buildtools/patch/install/lineage.hpp"

#include <algorithm>

#include "buildtools/patch/format/paths.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

// Whether the installed patch's files are still as it left them.
bool isInPlace(const Event& patch, const Situation& situation) {
  std::vector<std::string> changed;
  bool areAllBack = true;
  for (const Step& step : situation.transactionOf(patch).steps) {
    if (situation.ownerOf(step.path) != &patch || step.before.content == step.after.content) {
      continue;
    }
    const Content& found = situation.state(step.path).content;
    // A reinstall does not remove what the patch added.
    areAllBack =
        areAllBack && (found == step.before.content || (!step.before.content.exists() && found == step.after.content));
    if (found != step.after.content) {
      changed.push_back(printable(step.path));
    }
  }
  if (!changed.empty() && !areAllBack) {
    throw Error(
        "build {} is already installed, but these have changed since:\n{}Restore them as the patch left them, or as "
        "they were before it.",
        patch.fix.build, indentedList(changed));
  }
  return changed.empty();
}

// One that was made on top of this patch lists its fixes, but does not hold its files.
bool carries(const Event& later, const Manifest& manifest, const Situation& situation) {
  return later.fromHash == manifest.fromHash || std::ranges::none_of(manifest.changes, [&](const Change& change) {
           return change.before.content != change.after.content &&
                  situation.state(change.path).content == change.before.content &&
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

  std::set<std::string> derived = {manifest.fromHash};  // that tree, and those that replaced patches made of it
  for (const Event& earlier : installed) {
    // Where the trees are not the same as a whole, a file that both patches start from tells.
    const auto startsAlike = [&](const Step& step) {
      const Change* change = manifest.find(step.path);
      return change != nullptr && step.before.content != step.after.content &&
             change->before.content == step.before.content;
    };
    if (supersedes(earlier) && !beneath.contains(earlier.number) &&
        (derived.contains(earlier.fromHash) ||
         std::ranges::any_of(situation.transactionOf(earlier).steps, startsAlike))) {
      replaced_.insert(earlier.number);
      derived.insert(earlier.toHash);
    }
  }
}

std::string whyNeedless(const Manifest& manifest, const std::string& manifestHash, Situation& situation) {
  const Fix& fix = manifest.fix;
  const std::vector<Event>& installed = situation.installed();
  if (const auto same = std::ranges::find(installed, manifestHash, &Event::manifestHash); same != installed.end()) {
    if (isInPlace(*same, situation)) {
      return fmt::format("Build {} is already installed.", fix.build);
    }
    situation.forget(same->number);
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
