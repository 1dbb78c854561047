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

  // "add", "remove", "change" or "edit".
  [[nodiscard]] std::string_view verb() const { return isSettings ? "edit" : verbFor(before.content, after.content); }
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

}  // namespace berth::patch
