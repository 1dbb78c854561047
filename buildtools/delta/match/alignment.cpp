// A beam search for the cheapest path through the new file. At each byte the path is either in a run of literals or
// on one of a few *tracks*, each of which copies the old file at a fixed shift.
#include "buildtools/delta/match/alignment.hpp"

#include <algorithm>
#include <array>
#include <deque>

#include "buildtools/delta/match/match_index.hpp"
#include "common/interrupt.hpp"

namespace berth::delta {
namespace {

// Costs are estimates, in eighths of a bit.
using Cost = int64_t;
constexpr Cost kNever = Cost{1} << 60;
constexpr Cost kLiteral = 27;
constexpr Cost kRandomLiteral = 60;
constexpr Cost kRepeatedLiteral = 14;
constexpr Cost kOpenLiterals = 32;
constexpr Cost kFirstEdit = 92;
constexpr Cost kFurtherEdit = 60;
constexpr Cost kEditDiscount = 44;
constexpr Cost kOpenCopy = 144;
constexpr Cost kDistanceBit = 13;

constexpr size_t kTrackLimit = 12;
constexpr size_t kLeapLength = 48;  // an exact run this long is taken without looking for others
constexpr size_t kLookBack = 256;

// A path up to some position. Its copies are `last`, and those in the chain from `earlier`.
struct Path {
  Cost cost = 0;
  uint32_t earlier = 0;
  Copy last;
  int64_t mainShift = 0;

  [[nodiscard]] Cost costWithCopy(int64_t shift, size_t position) const {
    const int64_t resumed = static_cast<int64_t>(position) - last.from - last.length;
    const int64_t distance =
        std::min({std::abs(shift - last.shift()), std::abs(shift - mainShift), std::abs(shift - resumed)});
    return cost + kOpenCopy + (kDistanceBit * static_cast<Cost>(std::bit_width(static_cast<uint64_t>(distance))));
  }
};

struct Track {
  int64_t shift = 0;
  Cost cost = kNever;
  size_t start = 0;
  Path before;
  uint32_t link = 0;  // `before` in the chain, once it is needed there
  size_t run = 0;     // of equal bytes, up to here
  size_t lastUseful = 0;
};

// In compressed or random data, two bytes are as seldom equal as they can be.
Cost literalCostIn(View file) {
  std::array<uint64_t, 256> counts{};
  uint64_t samples = 0;
  uint64_t equalPairs = 0;
  for (size_t i = 0; i < file.size(); i += (file.size() >> 12) | 1, ++samples) {
    equalPairs += counts.at(file[i])++;
  }
  return samples > 256 && 400 * equalPairs < samples * samples ? kRandomLiteral : kLiteral;
}

class Search {
 public:
  Search(View old, View wanted, Edits edits)
      : old_(old),
        wanted_(wanted),
        editDiscount_(edits == Edits::kCheap ? kEditDiscount : 0),
        short_(old, 8, std::min<size_t>(2 + (old.size() >> 24), 8) - (old.size() < (1 << 19) ? 1 : 0)),
        long_(old, 32, 16) {
    tracks_.push_back({.cost = 0});
  }

  Alignment run() {
    for (size_t steps = 0; position_ < wanted_.size(); ++steps) {
      if (steps % 65536 == 0) {
        throwIfInterrupted();
      }
      recent_.at(position_ % kLookBack) = {position_, best_};
      if (leader_ == nullptr || leader_->run < 8) {
        addCandidates();
      }
      advance(nextStep());
    }
    return result();
  }

 private:
  struct Link {
    uint32_t earlier = 0;
    Copy copy;
  };

  // The old file from where `shift` puts `position`; empty if that is outside it.
  [[nodiscard]] View oldAt(int64_t shift, size_t position) const {
    const auto from = static_cast<size_t>(static_cast<int64_t>(position) - shift);
    return from < old_.size() ? old_.subspan(from) : View();
  }

  void addCandidates() {
    const View ahead = wanted_.subspan(position_, std::min<size_t>(wanted_.size() - position_, 128));
    const auto here = static_cast<int64_t>(position_);
    for (const MatchIndex* index : {&short_, &long_}) {
      Cost bestGain = -kNever;
      int64_t bestShift = 0;
      for (const uint32_t from : index->find(ahead, here - best_.mainShift, index == &short_ ? 12 : 4)) {
        const auto length = static_cast<Cost>(commonLength(old_.subspan(from), ahead));
        const Cost gain = (length * literalCost_) - best_.costWithCopy(here - from, position_);
        if (length >= 8 && gain > bestGain && std::ranges::find(tracks_, here - from, &Track::shift) == tracks_.end()) {
          bestGain = gain;
          bestShift = here - from;
        }
      }
      if (bestGain != -kNever) {
        addTrack(bestShift);
      }
    }
  }

  // The match may have begun before it was found.
  void addTrack(int64_t shift) {
    Track track{.shift = shift, .lastUseful = position_};
    for (size_t start = position_; position_ - start < kLookBack; --start) {
      const auto& [position, path] = recent_.at(start % kLookBack);
      if (position == start) {
        enter(track, path, start);
      }
      if (start == 0 || oldAt(shift, start - 1).empty() || oldAt(shift, start - 1)[0] != wanted_[start - 1]) {
        break;
      }
      ++track.run;
    }
    if (tracks_.size() < kTrackLimit) {
      tracks_.push_back(track);
    } else {
      *std::ranges::min_element(tracks_, {}, [&](const Track& other) {
        return other.shift == best_.mainShift || &other == leader_ ? SIZE_MAX : other.lastUseful;
      }) = track;
    }
    lastFind_ = position_;
  }

  static void enter(Track& track, const Path& path, size_t position) {
    if (path.cost + kOpenCopy < track.cost) {
      if (const Cost cost = path.costWithCopy(track.shift, position); cost < track.cost) {
        track.cost = cost;
        track.start = position;
        track.before = path;
        track.link = 0;
      }
    }
  }

  // One byte, unless the leader matches for a long way, or nothing has matched for a long time.
  [[nodiscard]] size_t nextStep() const {
    if (leader_ != nullptr && leader_->run >= 8) {
      const size_t run = commonLength(oldAt(leader_->shift, position_), wanted_.subspan(position_));
      return run >= kLeapLength ? run - 8 : 1;
    }
    const size_t barren = position_ - lastFind_;
    return barren > 1024 && barren % 256 == 32 && leader_ == nullptr
               ? std::min({barren / 64, size_t{223}, wanted_.size() - position_})
               : 1;
  }

  void follow(Track& track, size_t step) const {
    const View source = oldAt(track.shift, position_);
    const View target = wanted_.subspan(position_, step);
    // Beyond this, it is cheaper to enter the track anew.
    const Cost hopeless = best_.cost + (4 * kOpenCopy);
    size_t done = 0;
    while (done < step && source.size() >= step && track.cost < hopeless) {
      const size_t same = commonLength(source.subspan(done), target.subspan(done));
      track.run += same;
      done += same;
      if (done < step) {
        track.cost += (track.run == 0 ? kFurtherEdit : kFirstEdit) - editDiscount_;
        track.run = 0;
        ++done;
      }
    }
    if (done < step) {
      track.cost = kNever;
      track.run = 0;
    }
    if (track.run >= 6) {
      track.lastUseful = position_ + step;
    }
  }

  void advance(size_t step) {
    if (best_.cost + kOpenLiterals < literals_.cost) {
      literals_ = best_;
      literals_.cost += kOpenLiterals;
    }
    const bool repeats = position_ > 0 && wanted_[position_] == wanted_[position_ - 1];
    literals_.cost += static_cast<Cost>(step) * (repeats ? kRepeatedLiteral : literalCost_);

    leader_ = nullptr;
    for (Track& track : tracks_) {
      enter(track, best_, position_);
      follow(track, step);
      if (track.cost < (leader_ != nullptr ? leader_->cost : literals_.cost)) {
        leader_ = &track;
      }
    }
    position_ += step;
    best_ = leader_ != nullptr ? pathAlong(*leader_) : literals_;
    lastFind_ = leader_ != nullptr ? position_ : lastFind_;
  }

  Path pathAlong(Track& track) {
    if (track.link == 0) {
      track.link = static_cast<uint32_t>(chain_.size());
      chain_.push_back({track.before.earlier, track.before.last});
    }
    const Copy copy{static_cast<uint32_t>(track.start),
                    static_cast<uint32_t>(static_cast<int64_t>(track.start) - track.shift),
                    static_cast<uint32_t>(position_ - track.start)};
    return {track.cost, track.link, copy, copy.length >= kMainLineLength ? track.shift : track.before.mainShift};
  }

  [[nodiscard]] Alignment result() const {
    Alignment copies;
    for (Link link{best_.earlier, best_.last}; link.copy.length > 0; link = chain_[link.earlier]) {
      copies.push_back(link.copy);
    }
    std::ranges::reverse(copies);
    // A long step over literals may have passed a copy's true start.
    uint32_t end = 0;
    for (Copy& copy : copies) {
      while (copy.to > end && copy.from > 0 && wanted_[copy.to - 1] == old_[copy.from - 1]) {
        copy = {copy.to - 1, copy.from - 1, copy.length + 1};
      }
      end = copy.to + copy.length;
    }
    return copies;
  }

  View old_;
  View wanted_;
  Cost editDiscount_;
  Cost literalCost_ = literalCostIn(wanted_);
  MatchIndex short_;
  MatchIndex long_;  // for repetitive data, where a short window is found everywhere

  size_t position_ = 0;
  size_t lastFind_ = 0;
  std::vector<Track> tracks_ = [] {
    std::vector<Track> tracks;
    tracks.reserve(kTrackLimit);  // leader_ points into it
    return tracks;
  }();
  Path literals_{.cost = kNever};
  Path best_;
  Track* leader_ = nullptr;  // null while the best path is in literals
  std::array<std::pair<size_t, Path>, kLookBack> recent_{};
  std::deque<Link> chain_{1};
};

}  // namespace

Alignment align(View old, View wanted, Edits edits) {
  if (!old.empty() && std::ranges::equal(old, wanted)) {
    return {{0, 0, static_cast<uint32_t>(old.size())}};
  }
  return Search(old, wanted, edits).run();
}

Alignment bridged(const Alignment& alignment) {
  Alignment result;
  size_t afterLong = 0;
  for (const Copy& copy : alignment) {
    const bool isLong = copy.length >= kMainLineLength;
    if (isLong && afterLong > 0 && result[afterLong - 1].shift() == copy.shift()) {
      result.resize(afterLong);
      result.back().length = copy.to + copy.length - result.back().to;
    } else {
      result.push_back(copy);
    }
    afterLong = isLong ? result.size() : afterLong;
  }
  return result;
}

}  // namespace berth::delta
