#include "buildtools/patch/install/plan.hpp"

#include <unistd.h>

#include <algorithm>

#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/tree/accounts.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

constexpr uint64_t kBlock = 4096;
constexpr uint64_t kRecordBytes = 1024;  // what a step adds to the state folder and the store's folders, at most

void checkParent(const Plan& plan, const Situation& situation, const std::string& folder, Objections& objections) {
  const Disk& disk = situation.tree().disk();
  if (plan.transaction.find(folder) != nullptr) {
    return;
  }
  if (situation.state(folder).content.isFolder()) {
    if (disk.status(folder).kind == Kind::kFolder && !disk.canWrite(folder)) {
      objections.add(fmt::format("{}: you have no permission to write to this folder, or it is mounted read-only",
                                 disk.display(folder)));
    }
    return;
  }
  std::string culprit = folder;
  while (!situation.state(parentOf(culprit)).content.isFolder()) {
    culprit = parentOf(culprit);
  }
  const Content& found = situation.state(culprit).content;
  objections.add(culprit, fmt::format("expected a folder, found {}{}", describe(found),
                                      found.kind == Kind::kLink
                                          ? "; nothing is written through a link, which could lead outside the tree"
                                          : ""));
}

void checkPermissions(const Step& step, const Situation& situation, Objections& objections) {
  const auto object = [&](std::string_view cause) { objections.add(step.path, cause); };
  const Attributes& wanted = step.after.attributes;
  if (!situation.tree().owns(step.path)) {
    object("is outside the product's own paths");
  } else if (situation.tree().disk().status(step.path).isImmutable) {
    object("is immutable or a mount point; run `chattr -ia` on it, or unmount it");
  } else if (::geteuid() == 0) {
    return;
  } else if (step.before.content.exists() && step.before.attributes.user != ::geteuid()) {
    object(fmt::format("belongs to {}, so you have no permission to replace it; run this as root",
                       userName(step.before.attributes.user)));
  } else if (step.after.content.exists() && (wanted.user != ::geteuid() || !isOwnGroup(wanted.group))) {
    object(fmt::format("you have no permission to give it to {}:{}; run this as root", userName(wanted.user),
                       groupName(wanted.group)));
  } else if (wanted.xattrs.contains("security.capability")) {
    object("you have no permission to give it file capabilities; run this as root");
  }
}

void checkSpace(const Plan& plan, const Tree& tree, Objections& objections) {
  std::map<std::string, Space> needed = {
      {tree.statePath("store"), {(16 * kBlock) + (kRecordBytes * plan.transaction.steps.size()), 16}}};
  for (const Step& step : plan.transaction.steps) {
    const auto supply = plan.supplies.find(step.path);
    if (step.after.content.exists() &&
        (supply == plan.supplies.end() || (supply->second.linkTo.empty() && supply->second.twin.empty()))) {
      needed[step.store].bytes += ((step.after.content.size / kBlock) + 1) * kBlock;
      ++needed[step.store].files;
    }
  }
  for (const auto& [store, space] : needed) {
    std::string folder = store;
    while (!tree.disk().exists(folder)) {
      folder = parentOf(folder);
    }
    const Space free = tree.disk().freeSpace(folder);
    if (!tree.disk().canWrite(folder)) {
      objections.add(fmt::format("{}: you have no permission to keep backups here", tree.disk().display(folder)));
    } else if (free.bytes < space.bytes || free.files < space.files) {
      objections.add(fmt::format(
          "{}: needs space for {} KiB in {} files, and has {} KiB and {} files free; make room, perhaps with --prune",
          tree.disk().display(folder), space.bytes >> 10, space.files, free.bytes >> 10, free.files));
    }
  }
}

}  // namespace

void Objections::add(const std::string& path, std::string_view cause) {
  add(fmt::format("{}: {}", printable(path), cause));
}

void Objections::raise(std::string_view heading) const {
  if (!objections_.empty()) {
    throw Error("{}:\n{}Nothing was changed.", heading, indentedList(objections_));
  }
}

void settle(Plan& plan, const Situation& situation, Objections& objections) {
  const Tree& tree = situation.tree();
  Transaction& transaction = plan.transaction;
  transaction.number = plan.event.number;
  std::ranges::sort(transaction.steps, {}, &Step::path);

  std::set<std::string> stores = {tree.statePath("store")};
  std::set<std::string> parents;
  for (Step& step : transaction.steps) {
    step.store = tree.storeFor(step.path);
    stores.insert(step.store);
    parents.insert(parentOf(step.path));
    checkPermissions(step, situation, objections);
  }
  for (const std::string& folder : parents) {
    checkParent(plan, situation, folder, objections);
    if (const State& found = situation.state(folder); found.content.isFolder() && found.attributes.modified) {
      transaction.folderTimes[folder] = *found.attributes.modified;
    }
  }
  for (const std::string& store : stores) {
    tree.requireProtected(store);
  }
  plan.event.stores.assign(stores.begin(), stores.end());
  checkSpace(plan, tree, objections);
}

bool checkBackup(const Situation& situation, const Event& patch, const Step& step, Objections& objections) {
  if (situation.isAssumed(patch)) {
    return true;
  }
  const std::string backup = situation.transactionOf(patch).keptPath(step);
  const Content& found = situation.state(backup).content;
  if (patch.isPruned) {
    objections.add(
        step.path,
        fmt::format(
            "its backup from build {} was pruned; get a patch made on top of that build, or reinstall the product",
            patch.fix.build));
  } else if (found != step.before.content) {
    objections.add(step.path,
                   fmt::format("its backup, {}, is {}; restore that from a copy",
                               situation.tree().disk().display(backup), found.exists() ? "damaged" : "missing"));
  }
  return !patch.isPruned && found == step.before.content;
}

}  // namespace berth::patch
