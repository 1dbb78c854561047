#pragma once

#include "buildtools/patch/tree/tree.hpp"

namespace berth::patch {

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

// The last of `events` that has `name` as its build number or a fix id. Null if none has.
const Event* findNewest(const std::vector<Event>& events, const std::string& name);

// Whether `later` carries all of `earlier`: it says so, or has all its fixes and more.
bool supersedes(const Fix& later, const Fix& earlier);

}  // namespace berth::patch
