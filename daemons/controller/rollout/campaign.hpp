#pragma once

#include "daemons/controller/core/cluster.hpp"
#include "daemons/controller/rollout/archive.hpp"

namespace berth::controller {

// A daemon that is connected, and has said what it runs.
struct Peer {
  Build build;
  bool isFresh = false;         // it has answered the last Renew
  std::set<std::string> tried;  // the rollouts that it has caught up on since it connected
};

// What all rollouts work with.
struct Fleet {
  Cluster& cluster;
  std::string self;  // this controller's name among the daemons
  // As with the core's actions, none of it leaves before the commit.
  std::function<void(const std::string& daemon, const Downward&)> send;
  PatchArchive archive{cluster.records};
  std::map<std::string, Peer> peers;

  Peer* find(const std::string& name);
  void ask(const std::string& name, bool restarts);
  // The agent that can start a patcher for that daemon. Empty if there is none.
  [[nodiscard]] std::string agentFor(const std::string& name) const;
};

// One rollout: through the whole cluster, or for one host that catches up. Every step is in the records before it is
// taken, so the next controller goes on with it.
//
// Each member is checked. Then, a wave at a time, its tree is patched on trial, its daemon restarts, and it is probed
// and tested. When all are healthy, the trials are confirmed. At any failure, all are undone.
class Campaign {
 public:
  using Phase = Rollout::Phase;
  using Stage = Participant::Stage;

  static std::map<std::string, Campaign> loadAll(Fleet& fleet);

  // `key` is the host that catches up, or empty.
  Campaign(Fleet& fleet, std::string key, Rollout rollout);
  void enlist(const std::string& name);
  void forget() const;

  [[nodiscard]] const Rollout& rollout() const { return rollout_; }
  [[nodiscard]] std::vector<Participant> members() const;
  [[nodiscard]] bool includes(const std::string& name) const { return members_.contains(name); }
  // Whether that node has to be kept from starting jobs.
  [[nodiscard]] bool holds(const std::string& name) const;
  [[nodiscard]] Words membersInNeedOfPatcher() const;

  void onPiece(const PatchPiece& piece);
  // Returns false if the caller is not the member's patcher.
  bool onReport(ClientId client, const Patching& report);
  void onBuild(const std::string& name, const Build& build);
  void fail(const std::string& failure);

  [[nodiscard]] bool hasProbeEnded() const;
  // Takes every step that can be taken.
  void tend();

 private:
  struct Member : Participant {
    double deadline = 0;
    double nextNudge = 0;
    std::optional<std::pair<ClientId, double>> waiter;  // its patcher's call, and until when that waits
  };

  // In progress.cpp.
  void tendChecks();
  void planWaves();
  void tendWave();
  void advance(Member& member);
  void awaitRestart(Member& member);
  void probe(Member& member);
  void tendEnding();
  void finish(Phase phase);
  void summon(Member& member);
  bool isTimeToNudge(Member& member, double interval) const;
  [[nodiscard]] bool isOverdue(const Member& member) const { return now() > member.deadline; }

  [[nodiscard]] double now() const { return fleet_.cluster.now.steady; }
  [[nodiscard]] Errand::Deed deedFor(const Member& member) const;
  // Before its turn, from a tree that it shares with another member.
  [[nodiscard]] bool hasStartedFromTrial(const Member& member) const;
  void answerWaiters();
  void blame(Member& member, const std::string& problem);
  void setPhase(Phase phase);
  void setStage(Member& member, Stage stage);
  void save(const Member& member);
  void updateHold(const Member& member);

  Fleet& fleet_;
  std::string key_;
  Rollout rollout_;
  std::map<std::string, Member> members_;
  std::set<JobId> probes_;
  double deadline_;  // for the next piece
};

}  // namespace berth::controller
