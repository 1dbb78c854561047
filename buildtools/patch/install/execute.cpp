#include "buildtools/patch/install/execute.hpp"

#include <unistd.h>

#include <algorithm>

#include "buildtools/patch/format/json.hpp"
#include "buildtools/patch/install/stage.hpp"
#include "buildtools/patch/install/switch_over.hpp"
#include "buildtools/patch/tree/baseline.hpp"
#include "common/install_tree.hpp"
#include "common/interrupt.hpp"
#include "common/status_line.hpp"

namespace berth::patch {
namespace {

struct Journal {
  uint64_t number = 0;
  std::string title;
  // To be removed at the end, if it was done or if it was undone.
  std::vector<std::string> scratch;
  std::vector<std::string> folders;

  void save(const Tree& tree) const {
    Json json;
    json["number"] = number;
    json["title"] = title;
    std::ranges::transform(scratch, std::back_inserter(json["scratch"] = Json::array()), escape);
    std::ranges::transform(folders, std::back_inserter(json["folders"] = Json::array()), escape);
    tree.writeState(kJournalFile, documentText(std::move(json)));
  }

  static Journal load(const Tree& tree) {
    Journal journal;
    readDocument(tree.readState(kJournalFile).value_or(""), tree.disk().display(tree.statePath(kJournalFile)),
                 [&](const Json& json) {
                   json.at("number").get_to(journal.number);
                   json.at("title").get_to(journal.title);
                   std::ranges::transform(json.at("scratch"), std::back_inserter(journal.scratch), storePathFrom);
                   std::ranges::transform(json.at("folders"), std::back_inserter(journal.folders), storePathFrom);
                 });
    return journal;
  }
};

void finish(const Tree& tree, const std::vector<std::string>& leftovers) {
  const Activity activity("Tidying up");
  for (const std::string& folder : leftovers) {
    tree.disk().removeAll(folder);
  }
  tree.disk().remove(tree.statePath(kJournalFile));
  tree.disk().sync({tree.statePath()});
}

bool isDone(const Tree& tree, uint64_t number) { return History::load(tree).nextNumber() > number; }

}  // namespace

void execute(const Tree& tree, const Plan& plan) {
  const Transaction& transaction = plan.transaction;
  Journal journal{
      transaction.number,
      fmt::format("the {} of build {}", plan.event.action == Event::Action::kInstall ? "install" : "rollback",
                  plan.event.fix.build),
      plan.spent};
  for (const std::string& store : plan.event.stores) {
    journal.folders.push_back(transaction.folderIn(store));
    journal.scratch.push_back(journal.folders.back() + "/new");
  }
  History history = History::load(tree);
  if (history.installed(plan.event.versionBefore).empty()) {
    recordBaseline(tree);
  }
  history.events.push_back(plan.event);
  transaction.save(tree);
  try {
    journal.save(tree);
    stage(tree, plan);
    throwIfInterrupted();
    switchForward(tree, transaction, plan.folderTimes);
    history.save(tree);
    finish(tree, journal.scratch);
  } catch (const std::exception& error) {
    try {
      recover(tree);
      if (isDone(tree, transaction.number)) {
        return;
      }
    } catch (const std::exception& second) {
      throw NeedsRecovery(
          "{}\nThe attempt to undo it failed too: {}\nPut that right, then run `patchinstall --recover`.", error.what(),
          second.what());
    }
    throw Error("{}\nThe tree is as it was before {}.", error.what(), journal.title);
  }
}

bool isInterrupted(const Tree& tree) { return tree.disk().exists(tree.statePath(kJournalFile)); }

std::string recover(const Tree& tree) {
  if (!isInterrupted(tree)) {
    return {};
  }
  // What is read here is acted on, so it must not be lost to a later power cut.
  tree.disk().sync({tree.statePath()});
  const Journal journal = Journal::load(tree);
  if (isDone(tree, journal.number)) {
    finish(tree, journal.scratch);
    return fmt::format("Finished {}, which had been interrupted.", journal.title);
  }
  for (const std::string& folder : journal.folders) {
    tree.requireProtected(folder + "/old");
  }
  switchBack(tree, Transaction::load(tree, journal.number));
  finish(tree, journal.folders);
  return fmt::format("Undid {}, which had been interrupted.", journal.title);
}

// The mark goes first, so that half a backup never passes for a whole one. A later run removes what a crash leaves.
void prune(const Tree& tree, const std::set<uint64_t>& numbers) {
  const Activity activity("Removing backups");
  History history = History::load(tree);
  for (Event& event : history.events) {
    event.isPruned = event.isPruned || numbers.contains(event.number);
  }
  history.save(tree);
  for (const Event& event : history.events) {
    for (const std::string& store : event.isPruned ? event.stores : std::vector<std::string>()) {
      tree.disk().removeAll(Transaction{event.number}.folderIn(store));
    }
  }
}

}  // namespace berth::patch
