#pragma once

#include <span>
#include <unordered_set>

#include "daemons/scheduler/queue/demand.hpp"

namespace berth::sched {

struct State;

// The jobs that wait for nothing but the scheduler: by partition, then by demand, then by kind. So the work of a pass
// grows with the different shapes, and not with the jobs.
class Queue {
 public:
  struct Entry {
    Demand* demand = nullptr;
    Footprint footprint;
  };
  using Line = std::map<Rank, Entry>;

  Queue(State& state, size_t partitions) : state_(state), lines_(partitions) {}

  void add(const Job& job);
  // Returns whether it was there. Kinds and demands last until the next sweep().
  bool remove(const Job& job);
  void sweep();

  [[nodiscard]] const Line& line(size_t partition) const { return lines_[partition]; }
  [[nodiscard]] std::vector<const Kind*> kindsOf(const Job& job) const;
  // One that is in no line.
  [[nodiscard]] Demand makeDemand(const Request& request, size_t partition) const;

  [[nodiscard]] static Slot firstOf(Kind& kind) { return {&kind, *kind.jobs.begin(), 0, kind.rank}; }
  // That slot or, if it has gone, the one after it.
  [[nodiscard]] std::optional<Slot> find(Slot slot) const;

  void move(Kind& kind, Kind::Place place, Gate* gate = nullptr, int64_t need = 0);
  void markStuck(Demand& demand);
  // The nodes may now be able to run what they could not. Returns false if the budget ran out first.
  bool unstick(int64_t& budget);
  [[nodiscard]] const std::unordered_set<Kind*>& stuckKinds() const { return stuckKinds_; }
  // Lets some of the kinds go that wait at gates which have room. Returns whether there were any.
  bool openGates();

  // Ranks kinds again, in turn: all of a short queue each second, and all of a long one within some minutes.
  void refresh(int64_t& budget);
  // The policy has changed, so each kind is also put in its place again, as fast as the budget allows.
  void refileAll() { toRefile_ = kinds_.size(); }
  [[nodiscard]] bool isRefiling() const { return toRefile_ > 0; }

  // The demands that have a new first job, or a new kind.
  std::unordered_set<Demand*> touched;

 private:
  using Kinds = std::list<Kind>;

  Kind& kindFor(const Interned<Request>& request, size_t partition);
  Demand& demandFor(const Request& request, size_t partition);
  void leave(Demand& demand);
  [[nodiscard]] Rank rankOf(const Kind& kind, const Waiting& job) const;
  void takeOut(Kind& kind);
  void putIn(Kind& kind);
  void relist(Demand& demand);
  template <typename Change>
  void change(Kind& kind, Change change);

  State& state_;
  std::vector<Line> lines_;
  Kinds kinds_;  // the one that was ranked longest ago is first
  std::unordered_multimap<const Request*, Kinds::iterator> byRequest_;
  std::unordered_map<std::string, Demand> demands_;
  std::vector<const Request*> emptied_;
  std::unordered_set<Demand*> stuckDemands_;
  std::unordered_set<Kind*> stuckKinds_;
  Time refreshedAt_ = 0;
  size_t toRefile_ = 0;
};

}  // namespace berth::sched
