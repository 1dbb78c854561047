#include "buildtools/patch/install/stage.hpp"

#include <unistd.h>

#include "buildtools/delta/delta.hpp"
#include "buildtools/patch/format/paths.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/parallel.hpp"
#include "common/status_line.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

// The admin may have thought about the plan for a while.
void keepOld(Disk& disk, const Transaction& transaction, const Step& step) {
  const Status now = disk.status(step.path);
  if (now.kind != step.before.content.kind ||
      (step.before.content.isFileOrLink() &&
       (now.size != step.before.content.size || now.attributes.modified != step.before.attributes.modified))) {
    throw Error("{} changed after it was checked; run this again", disk.display(step.path));
  }
  if (step.before.content.isFileOrLink()) {
    disk.hardLink(step.path, transaction.keptPath(step));
  }
}

std::string contentFor(const Disk& disk, const Step& step, const Supply& supply) {
  if (supply.delta.empty()) {
    return supply.bytes;
  }
  try {
    std::string bytes =
        delta::applyDelta(supply.base.empty() ? "" : disk.read(supply.base), supply.delta, step.after.content.size);
    if (Content::ofFile(bytes) != step.after.content) {
      throw Error("the result does not have the hash that the patch gives for it");
    }
    return bytes;
  } catch (const Error& error) {
    throw Error("cannot make {}: {}", printable(step.path), error.what());
  }
}

void makeNew(Disk& disk, const Plan& plan, const Step& step) {
  const std::string staged = plan.transaction.stagedPath(step);
  const auto found = plan.supplies.find(step.path);
  const Supply& supply = found != plan.supplies.end() ? found->second : Supply();
  if (!step.after.content.isFileOrLink() || !supply.twin.empty()) {
    return;
  }
  if (!supply.linkTo.empty()) {
    disk.hardLink(supply.linkTo, staged);
  } else if (step.after.content.kind == Kind::kLink) {
    disk.makeLink(staged, step.after.content.identity);
  } else {
    disk.create(staged, contentFor(disk, step, supply));
  }
  disk.setAttributes(staged, step.after.attributes);
}

}  // namespace

void stage(const Tree& tree, const Plan& plan) {
  Disk& disk = tree.disk();
  const Transaction& transaction = plan.transaction;
  const std::vector<Step>& steps = transaction.steps;
  std::vector<std::string> written;
  for (const std::string& store : plan.event.stores) {
    // Old programs may have known holes, and set-id bits.
    tree.makeStateFolder(store, 0700);
    written.push_back(store);
    for (const char* part : {"", "/old", "/new"}) {
      written.push_back(transaction.folderIn(store) + part);
      disk.makeFolder(written.back());
      disk.setAttributes(written.back(), {0700, tree.top().user, ::getegid()});
    }
  }
  if (!plan.lineEdits.empty()) {
    written.push_back(lineEditsPath(tree, transaction.number));
    disk.create(written.back(), lineEditsText(plan.lineEdits));
    disk.setAttributes(written.back(), {0600, tree.top().user, ::getegid()});
  }
  Activity activity("Writing the new files", steps.size());
  forEachBySize(
      steps.size(), disk.threads(),
      [&](size_t i) { return std::max(steps[i].before.content.size, steps[i].after.content.size); },
      [&](size_t i) {
        throwIfInterrupted();
        keepOld(disk, transaction, steps[i]);
        makeNew(disk, plan, steps[i]);
        activity.advance();
      });
  for (const auto& [path, supply] : plan.supplies) {
    const Step& step = *transaction.find(path);
    if (!supply.twin.empty()) {
      disk.hardLink(transaction.stagedPath(*transaction.find(supply.twin)), transaction.stagedPath(step));
    } else if (step.after.content.kind == Kind::kFile) {
      written.push_back(transaction.stagedPath(step));
    }
  }
  disk.sync(written);
}

}  // namespace berth::patch
