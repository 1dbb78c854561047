#pragma once

#include <algorithm>

#include "daemons/model/job.hpp"

// Patching a running cluster. The controller runs a rollout, in which each daemon is a member. A member's tree is
// changed by a berth-patcher on its host, which calls the controller for its errands.
namespace berth {

constexpr uint64_t kPatchPieceSize = uint64_t{256} << 10;
constexpr uint64_t kClusterPatchLimit = uint64_t{256} << 20;
constexpr double kSummonInterval = 2;  // seconds until a patcher that has not called is started again
// A controller's name starts so, as no host's can.
constexpr std::string_view kControllerPrefix = "controller@";

// What a daemon is running, and what its tree has.
struct Build {
  std::string version;  // of its program
  std::string base;     // its tree's version before any patch; empty if it is not installed
  Words installed;      // the numbers of the patches
  Words running;
  bool isStale = false;  // its files or settings have changed since it started
  std::string place;     // the same for those that have one tree on one host
  uint32_t process = 0;
  std::string problem;
  bool isOnTrial = false;  // its tree's newest patch
  BERTH_FIELDS(version, base, installed, running, isStale, place, process, problem, isOnTrial)
};

struct PatchTask {
  std::string id;  // of the rollout that brought it
  std::string build;
  bool isRollback = false;
  bool withSettings = false;
  uint32_t pieces = 0;
  BERTH_FIELDS(id, build, isRollback, withSettings, pieces)
};

inline bool has(const Words& builds, const PatchTask& task) { return std::ranges::count(builds, task.build) > 0; }

struct Rollout {
  enum class Phase : uint8_t { kNone, kReceiving, kChecking, kPatching, kKeeping, kUndoing, kDone, kFailed };

  PatchTask task;
  bool onlyChecks = false;
  uint32_t waveSize = 0;
  std::string canary;
  Seconds timeout = 0;  // for each stage of a member
  User prober;
  Phase phase = Phase::kNone;
  Words plans;  // what patchinstall would do, each once
  std::string failure;
  Words remarks;
  BERTH_FIELDS(task, onlyChecks, waveSize, canary, timeout, prober, phase, plans, failure, remarks)

  [[nodiscard]] bool isActive() const { return phase > Phase::kNone && phase < Phase::kDone; }
  [[nodiscard]] const char* kind() const {
    if (onlyChecks) {
      return "check";
    }
    return task.isRollback ? "rollback" : "install";
  }
};

struct Participant {
  enum class Stage : uint8_t {
    kNew,
    kChecking,
    kChecked,
    kApplying,
    kApplied,  // its daemon has yet to run it
    kProbing,
    kTesting,
    kHealthy,
    kKept,
    kUndone,  // its daemon has yet to go back
    kRestored,
    kLeftOut,
  };

  std::string name;
  Stage stage = Stage::kNew;
  uint32_t wave = 0;
  uint32_t plan = 0;
  bool isInService = false;  // a node that was open at the start
  bool follows = false;      // it cannot write its tree, which another host has to patch
  bool wasRestarted = false;
  std::string patcher;  // the token of the one that serves it
  Words before;         // the builds that its tree had
  Words expected;       // and has now
  JobId probe = 0;
  std::string problem;
  BERTH_FIELDS(name, stage, wave, plan, isInService, follows, wasRestarted, patcher, before, expected, probe, problem)
};

// Joins one that is under way for the same build; or, if this is its rollback, stops that.
struct BeginRollout {
  Rollout rollout;
  std::string place;  // of the caller, who can start a patcher there
  BERTH_FIELDS(rollout, place)
};

// With bytes, it stores them. Without, they are the answer's text.
struct PatchPiece {
  std::string id;
  uint32_t number = 0;
  std::string bytes;
  BERTH_FIELDS(id, number, bytes)
};

// A patcher says how far it is. The answer waits for up to `patience` for an errand other than kWait.
struct Patching {
  std::string member;
  std::string token;
  Participant::Stage reached = Participant::Stage::kNew;
  uint32_t patience = 0;  // in milliseconds
  std::string plan;
  bool follows = false;
  Words installed;
  std::string problem;
  BERTH_FIELDS(member, token, reached, patience, plan, follows, installed, problem)
};

struct Errand {
  enum class Deed : uint8_t { kLeave, kCheck, kApply, kWait, kTest, kKeep, kUndo };

  Deed deed = Deed::kLeave;
  PatchTask task;
  Seconds timeout = 0;
  uint32_t process = 0;  // the member's daemon
  bool isInService = false;
  Words settings;  // as for a node
  BERTH_FIELDS(deed, task, timeout, process, isInService, settings)
};

struct DescribeRollout {
  std::string place;
  bool withDaemons = false;
  bool asksDaemons = false;  // to say again what they have
  BERTH_FIELDS(place, withDaemons, asksDaemons)
};

struct DaemonView {
  std::string name;
  Build build;
  bool isFresh = false;  // it has answered the last question
  std::string activity;
  BERTH_FIELDS(name, build, isFresh, activity)
};

struct RolloutView {
  Rollout rollout;
  std::vector<Participant> members;
  Words absent;                     // enrolled hosts that are not connected
  Words unserved;                   // members for which the caller has to start a patcher
  std::vector<DaemonView> daemons;  // the active controller first
  BERTH_FIELDS(rollout, members, absent, unserved, daemons)
};

// The cluster's patches and rollbacks, oldest first, for hosts that have missed them.
struct Ledger {
  std::vector<Rollout> entries;
  BERTH_FIELDS(entries)
};

}  // namespace berth
