#pragma once

#include "daemons/model/config.hpp"

// The calls that change which nodes and which configuration the cluster has. calls.hpp has the others.
namespace berth {

// All of the changes are made, or none. They outlast restarts, and changes to berth.conf.
struct ChangeMembers {
  enum class Action : uint8_t { kCreate, kDelete, kSet, kPerNode, kPerNuma };
  Action action = Action::kCreate;
  Words names;
  bool isForAll = false;
  Words settings;  // of a NodeName line, each Key=Value. One with no value is taken back.
  std::optional<std::string> comment;
  BERTH_FIELDS(action, names, isForAll, settings, comment)

  [[nodiscard]] bool isSound() const { return action <= Action::kPerNuma && settings.size() <= 100; }
};

// A configuration that has been in effect.
struct Revision {
  uint64_t number = 0;
  Time time = 0;
  std::string author;
  std::string cause;
  std::string digest;     // of its sources
  std::string overruled;  // for one that was restored, the digest of the files that it stands in for
  std::vector<Source> sources;
  BERTH_FIELDS(number, time, author, cause, digest, overruled, sources)
};

struct Revise {
  enum class Action : uint8_t { kList, kShow, kRestore };
  Action action = Action::kList;
  uint64_t number = 0;  // zero for the one in effect
  BERTH_FIELDS(action, number)
};

// Only one that is shown has its sources.
struct RevisionView {
  std::vector<Revision> revisions;
  BERTH_FIELDS(revisions)
};

}  // namespace berth
