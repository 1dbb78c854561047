#include "daemons/scheduler/backfill.hpp"

#include "daemons/scheduler/search/eviction.hpp"

namespace berth::sched {

Time Backfill::Gaps::ceilingFor(const Footprint& footprint) const {
  if (footprint.seats.license != nullptr && footprint.seats.license->timeline.free().cpus < footprint.seats.count) {
    return 0;
  }
  if (footprint.mayPreempt || (footprint.cpus <= cpus && footprint.cpusOnOneNode <= widestLasting)) {
    return INT64_MAX;
  }
  return footprint.cpus <= cpus && footprint.cpusOnOneNode <= widest ? longestEnding + 1 : 0;
}

Backfill::Backfill(State& state, size_t partition, const std::unordered_set<Demand*>* only)
    : state_(state), partition_(partition), policy_(state.config.settings.backfill), gaps_(findGaps()) {
  const auto add = [&](const Rank& rank, const Queue::Entry& entry) {
    if (policy_ != BackfillPolicy::kNone && gaps_.ceilingFor(entry.footprint) > 1) {
      heap_.push_back({policy_ == BackfillPolicy::kBestFit ? -entry.footprint.cpus : 0, rank, entry});
    }
  };
  if (only != nullptr) {
    for (Demand* demand : *only) {
      if (demand->partition == partition && demand->rank) {
        add(*demand->rank, {demand, demand->footprint});
      }
    }
  } else {
    const Queue::Line& line = state.queue.line(partition);
    uint64_t left = state.config.settings.backfillDepth;
    for (auto entry = line.begin(); entry != line.end() && left > 0; ++entry, --left) {
      add(entry->first, entry->second);
    }
  }
  std::ranges::make_heap(heap_, std::less());
}

Backfill::Gaps Backfill::findGaps() const {
  Gaps gaps;
  for (const Pool* pool : state_.extentOf(partition_).pools) {
    gaps.cpus += pool->freeCpus;
    for (const auto& [key, shelf] : pool->shelves.all()) {
      const Booking* booking = key.isBesideBooking ? nullptr : key.booking;
      gaps.widest = std::max(gaps.widest, shelf.rbegin()->first);
      if (booking != nullptr && booking->isConfirmed && booking->window.end > state_.now) {
        gaps.longestEnding = std::max(gaps.longestEnding, booking->window.begin - state_.now);
      } else {
        gaps.widestLasting = std::max(gaps.widestLasting, shelf.rbegin()->first);
      }
    }
  }
  return gaps;
}

// Partitions take turns by the rank of their next job. Where that is not the order here, a job that is sure to fail
// would decide the turn, but only if no shortcut has ruled it out. So it is ruled out in any case.
bool Backfill::isHopeless(const Demand& demand) const {
  if (policy_ == BackfillPolicy::kFirstFit || state_.config.partitions.size() == 1 || demand.licenses.empty()) {
    return false;
  }
  return openPools(state_, {demand, 1}, true).empty();
}

Kind* Backfill::next() {
  while (!heap_.empty()) {
    Candidate top = heap_.front();
    const Demand& demand = *top.entry.demand;
    top.ceiling = std::min(top.ceiling, gaps_.ceilingFor(top.entry.footprint));
    Kind* kind = top.ceiling > 1 && !isHopeless(demand) ? demand.first : nullptr;
    if (kind != nullptr && policy_ == BackfillPolicy::kShortest) {
      kind = demand.ranking.firstOfShortest();
      top.order = kind->length;
    } else if (kind != nullptr && kind->length >= top.ceiling) {
      kind = demand.ranking.firstShorterThan(top.ceiling);
    }
    kind = kind != nullptr && kind->length < top.ceiling ? kind : nullptr;
    if (kind != nullptr && kind->rank == top.rank && top.order == heap_.front().order) {
      return kind;
    }
    std::ranges::pop_heap(heap_, std::less());
    if (kind == nullptr) {
      heap_.pop_back();
      continue;
    }
    top.rank = kind->rank;
    heap_.back() = top;
    std::ranges::push_heap(heap_, std::less());
  }
  return nullptr;
}

void Backfill::noteStart() {
  const int64_t before = std::exchange(gaps_, findGaps()).widestLasting;
  if (gaps_.widestLasting < before &&
      std::erase_if(heap_, [&](const Candidate& each) { return gaps_.ceilingFor(each.entry.footprint) <= 1; }) > 0) {
    std::ranges::make_heap(heap_, std::less());
  }
}

// Mostly it is not the length that is in the way.
void Backfill::noteFailure(const Kind& kind, bool mayEvict) {
  const bool mayFitIfShorter =
      fitNow(state_, {*kind.demand, 1}, false) ||
      (mayEvict && kind.demand->footprint.mayPreempt && findEviction(state_, {*kind.demand, 1}));
  heap_.front().ceiling = mayFitIfShorter ? kind.length : 0;
}

}  // namespace berth::sched
