#pragma once

#include <unordered_map>

#include "daemons/model/job.hpp"
#include "daemons/scheduler/machine/timeline.hpp"
#include "daemons/scheduler/policy/fair_share.hpp"
#include "daemons/scheduler/policy/rank.hpp"

namespace berth::sched {

using Usage = std::array<int64_t, kMeasures.size()>;

// A shorter run counts as this long, both in a payer's pace and in what is expected from that.
constexpr Seconds kShortestRun = 10;

struct Kind;

// One limit, and what counts against it. The jobs that it holds back go through it in their order, so that small ones
// cannot keep a large one out for ever.
struct Gate {
  using Line = std::multimap<Rank, std::pair<Kind*, int64_t>>;  // with what each needs

  PartyKind kind = PartyKind::kUser;
  std::string name;
  Measure measure = kJobs;
  bool isForEachUser = false;
  int64_t limit = 0;
  int64_t used = 0;
  std::vector<std::pair<const Booking*, int64_t>> promises;
  Line waiting;
  Line displaced;  // only by promises, which a shorter job need not mind

  // A promise counts if it is due before the job would end.
  [[nodiscard]] bool admits(int64_t need, const View& view, Time end) const;
  [[nodiscard]] bool keepsWaiting(int64_t need, const Rank& rank) const {
    return used + need > limit || (!waiting.empty() && waiting.begin()->first < rank);
  }
};

// A user, group, account or QOS.
struct Member {
  Party party;
  Ledger ledger;
  int64_t level = 0;  // of a QOS: above that of each that it preempts
};

struct Cap {
  PartyKind kind = PartyKind::kUser;
  int64_t most = 0;
};

// The jobs that have the same user, group, account and QOS.
struct Payer {
  std::array<Member*, kPartyKinds.size()> members{};
  std::vector<Gate*> gates;    // that count its jobs
  std::vector<Gate*> binding;  // those of them that it is not exempt from
  Usage used{};
  Ledger ended;
  // Running means over its jobs that have ended: of the logarithm of run time over limit, and of one over run time.
  double pace = 0;
  double haste = 0.002;
  double fairShare = 0;
  Time fairShareAt = 0;

  [[nodiscard]] const Party& party(PartyKind kind) const { return members.at(static_cast<size_t>(kind))->party; }
  [[nodiscard]] int64_t level() const { return members.back()->level; }
  // The limit that holds back a job with that need and rank.
  [[nodiscard]] Gate* gateAgainst(const Usage& need, const Rank& rank, const View& view, Time end) const;
  void notePace(Seconds ran, Seconds limit);
  // The lowest limit on a single job.
  [[nodiscard]] std::optional<Cap> capOnEachJob(Measure measure) const;
};

// Who has used and is using what, and what each may.
class Accounts {
 public:
  using Members = std::unordered_map<std::string, Member>;

  Accounts(const Settings& settings, Parties parties)
      : settings_(settings), parties_(std::move(parties)), all_(settings) {}

  [[nodiscard]] const Parties& parties() const { return parties_; }
  void setParties(Parties parties);
  Payer& payerOf(const Request& request);
  Member& member(PartyKind kind, const std::string& name);
  [[nodiscard]] bool hasJobs(PartyKind kind, const std::string& name) const;
  // Forgets those that have no jobs and no usage, such as the names in refused requests, once there are many.
  void prune(Time now);
  [[nodiscard]] size_t gateCount() const { return gates_.size(); }
  // The users, groups and accounts that are defined, or have jobs or usage.
  std::vector<std::pair<PartyKind, Member*>> present(Time now);

  void use(Payer& payer, const Usage& usage, int64_t sign);
  // The gates that may have more room than when they were last looked at.
  void stir(const Payer& payer);
  std::set<Gate*> stirred;

  // A job has had so many CPUs since then, and has them until it is said to have stopped.
  void startCharging(Payer& payer, Time since, int64_t cpus, Time now);
  void stopCharging(Payer& payer, Window window, int64_t cpus, Time now);
  // The fair-share term of its jobs' priority.
  double fairShareOf(Payer& payer, Time now);
  double fairShareOf(PartyKind kind, Member& member, Time now);

  // Returns false if it no longer counts.
  bool restore(const UsageRecord& record, Time now);
  std::vector<UsageRecord> takeUnsaved(Time now);
  Ledger& all() { return all_; }

 private:
  void resolve(PartyKind kind, const std::string& name, Member& member) const;
  void connect(Payer& payer);
  void pruneGates();

  const Settings& settings_;
  Parties parties_;
  std::array<Members, kPartyKinds.size()> members_;
  std::unordered_map<std::string, Payer> payers_;
  std::map<std::tuple<PartyKind, std::string, Measure, std::optional<std::string>>, Gate> gates_;
  Ledger all_;
  std::set<Payer*> unsaved_;
  size_t sizeToPrune_ = 0;
  Payer* latest_ = nullptr;
  std::string key_;  // keeps its room
};

}  // namespace berth::sched
