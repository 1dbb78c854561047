#pragma once

#include "buildtools/patch/tree/tree.hpp"

namespace berth::patch {

// One path's part in a transaction.
struct Step {
  std::string path;
  State before;
  State after;
  std::string store;
  bool keepsOld = true;     // after the transaction is done
  bool isSettings = false;  // an edit to a configuration file
  bool isShared = false;    // a folder that an earlier patch added, and this one would have
  bool isAlias = false;     // a new hard link to a file that was there before
  std::string witness;      // a path that is there for as long as this one's package is
};

// A configuration line that a patch set, and the one that it replaced.
struct LineEdit {
  std::string file;
  std::string key;
  std::string line;
  std::optional<std::string> replaced;
};

// All that it takes to undo a transaction, whether half done or long done.
struct Transaction {
  uint64_t number = 0;
  std::vector<Step> steps;                     // by path
  std::map<std::string, int64_t> folderTimes;  // of the folders in which names change, beforehand

  static Transaction load(const Tree& tree, uint64_t number);
  void save(const Tree& tree) const;

  [[nodiscard]] const Step* find(std::string_view path) const;
  // Its folder in a store. In that, old/N is what step N replaced, and new/ is emptied when the transaction ends.
  [[nodiscard]] std::string folderIn(const std::string& store) const;
  [[nodiscard]] std::string keptPath(const Step& step) const;
  [[nodiscard]] std::string stagedPath(const Step& step) const;
};

// Replaced lines may hold secrets, so these lie in the store and not with the transaction.
std::string lineEditsText(const std::vector<LineEdit>& edits);
std::vector<LineEdit> loadLineEdits(const Tree& tree, uint64_t number);
std::string lineEditsPath(const Tree& tree, uint64_t number);

struct Event {
  enum class Action : uint8_t { kInstall, kRollback, kReplaced };  // the last by packages

  uint64_t number = 0;  // of its transaction
  Action action = Action::kInstall;
  Fix fix;
  std::string manifestHash;
  std::string fromHash;
  std::string toHash;
  std::string product;
  std::string versionBefore;
  std::string versionAfter;
  std::string signer;  // a key's fingerprint, or empty
  bool madeSettings = false;
  int64_t time = 0;
  std::string user;
  std::vector<std::string> stores;
  bool isPruned = false;
};

// "install", "rollback" or "replaced".
std::string_view nameOf(Event::Action action);

struct History {
  std::vector<Event> events;

  static History load(const Tree& tree);
  void save(const Tree& tree) const;

  [[nodiscard]] uint64_t nextNumber() const { return events.empty() ? 1 : events.back().number + 1; }

  // The patches that are in the tree, oldest first. An upgrade to another `version` has replaced all before it.
  [[nodiscard]] std::vector<Event> installed(const std::string& version) const;
};

// Whether `later` carries all of `earlier`: it says so, or has all its fixes and more.
bool supersedes(const Fix& later, const Fix& earlier);

}  // namespace berth::patch
