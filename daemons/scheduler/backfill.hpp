#pragma once

#include "daemons/scheduler/state.hpp"

namespace berth::sched {

// The order in which one partition's jobs are tried for the gaps that its plans leave, within one pass. Gaps only
// shrink meanwhile, so nothing is tried that is no smaller than what has failed.
class Backfill {
 public:
  // Of only those demands, if they are given.
  Backfill(State& state, size_t partition, const std::unordered_set<Demand*>* only);

  // It stays the same until its first job has started, it is parked, or it has failed.
  Kind* next();
  void noteStart();
  void noteFailure(const Kind& kind, bool mayEvict);

 private:
  // What is free. A glance at it rules out most demands, which is much quicker than a search.
  struct Gaps {
    int64_t cpus = 0;
    int64_t widest = 0;         // on one node
    int64_t widestLasting = 0;  // of those that no plan puts an end to
    Time longestEnding = 0;     // of the others

    // No job with that footprint fits that is this long.
    [[nodiscard]] Time ceilingFor(const Footprint& footprint) const;
  };

  // A demand, with only its kinds that are shorter than the ceiling. It goes no earlier than its order and rank say.
  struct Candidate {
    int64_t order = 0;
    Rank rank;
    Queue::Entry entry;
    Time ceiling = INT64_MAX;

    bool operator<(const Candidate& other) const {
      return rank.tier == other.rank.tier && order != other.order ? order > other.order : other.rank < rank;
    }
  };

  [[nodiscard]] Gaps findGaps() const;
  [[nodiscard]] bool isHopeless(const Demand& demand) const;

  State& state_;
  size_t partition_;
  BackfillPolicy policy_;
  Gaps gaps_;
  std::vector<Candidate> heap_;
};

}  // namespace berth::sched
