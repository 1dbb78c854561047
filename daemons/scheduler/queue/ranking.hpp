#pragma once

#include "daemons/model/units.hpp"
#include "daemons/scheduler/policy/rank.hpp"

namespace berth::sched {

struct Kind;

// Kinds in the order of their ranks. It finds the first that is short enough without passing over the others.
class Ranking {
 public:
  Ranking();
  Ranking(Ranking&&) noexcept;
  Ranking& operator=(Ranking&&) noexcept;
  ~Ranking();

  void insert(const Rank& rank, Time length, Kind& kind);
  void erase(const Rank& rank);

  // Each gives nothing if there is none.
  [[nodiscard]] Kind* first() const;
  [[nodiscard]] Kind* after(const Rank& rank) const;
  [[nodiscard]] Kind* firstShorterThan(Time length) const;
  [[nodiscard]] Kind* firstOfShortest() const;

 private:
  struct Tree;
  std::unique_ptr<Tree> tree_;
};

}  // namespace berth::sched
