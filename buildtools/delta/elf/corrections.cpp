#include "buildtools/delta/elf/corrections.hpp"

#include <algorithm>

#include "buildtools/delta/elf/references.hpp"

namespace berth::delta {
namespace {

// One reference's word on how far its target moved.
struct Vote {
  uint32_t target;
  int32_t shift;

  auto operator<=>(const Vote&) const = default;
};

// Sorted.
std::vector<Vote> collectVotes(const Program& old, const AlignedForms& forms, const AddressMap& map, bool rough) {
  // The longest copy of each old byte has the say.
  Alignment copies = forms.alignment;
  std::ranges::sort(copies, {}, [](const Copy& copy) { return std::pair(copy.from, ~copy.length); });
  uint32_t covered = 0;
  std::erase_if(copies, [&](const Copy& copy) {
    const uint32_t end = copy.from + copy.length;
    return std::exchange(covered, std::max(covered, end)) >= end;
  });

  const Section* text = old.layout.named(".text");
  std::vector<Vote> votes;
  findReferences(old.file, old.layout, [&](const Reference& reference) {
    const size_t at = reference.position;
    if (reference.width < 4 || reference.target > old.layout.highest || reference.target > UINT32_MAX ||
        (rough && (text == nullptr || at - text->offset >= text->size))) {
      return;
    }
    const auto above = std::ranges::upper_bound(copies, at, {}, &Copy::from);
    if (above == copies.begin() || at + 4 > (above - 1)->from + (above - 1)->length) {
      return;
    }
    const size_t to = at - (above - 1)->from + (above - 1)->to;
    const auto change = static_cast<int32_t>(load<uint32_t>(forms.wanted, to) - load<uint32_t>(forms.old, at));
    const int64_t baseShift = reference.base == Reference::kNoBase ? 0 : map.shiftAt(reference.base);
    votes.push_back({static_cast<uint32_t>(reference.target),
                     static_cast<int32_t>((int64_t{change} * reference.scale) + baseShift)});
  });
  std::ranges::sort(votes);
  return votes;
}

// The votes on one target.
struct Ballot {
  std::span<const Vote> votes;

  static Ballot firstOf(std::span<const Vote> votes) {
    return {
        {votes.begin(), std::ranges::find_if(votes, [&](const Vote& vote) { return vote.target != votes[0].target; })}};
  }

  [[nodiscard]] int64_t support(int64_t shift) const {
    return static_cast<int64_t>(std::ranges::equal_range(votes, shift, {}, &Vote::shift).size());
  }

  [[nodiscard]] int64_t winner() const {
    int64_t best = 0;
    int64_t most = 0;
    for (size_t i = 0; i < votes.size();) {
      const int64_t count = support(votes[i].shift);
      best = count > most ? votes[i].shift : best;
      most = std::max(most, count);
      i += static_cast<size_t>(count);
    }
    return best;
  }
};

}  // namespace

std::vector<Correction> findCorrections(const Program& old, const AlignedForms& forms, const AddressMap& map,
                                        bool rough) {
  const int64_t kWorthwhile = rough ? 1 : 2;  // references that a correction has to put right
  constexpr int kPatience = 16;               // targets in a row that gain nothing from it

  const std::vector<Vote> all = collectVotes(old, forms, map, rough);
  std::vector<Correction> corrections;
  for (std::span<const Vote> rest = all; !rest.empty();) {
    const Ballot first = Ballot::firstOf(rest);
    Correction correction{.first = rest[0].target, .shift = first.winner()};
    std::span<const Vote> after;
    int64_t gain = 0;
    int64_t bestGain = 0;
    int idle = 0;
    for (std::span<const Vote> ahead = rest; !ahead.empty() && idle < kPatience; ++idle) {
      const Ballot ballot = Ballot::firstOf(ahead);
      const uint64_t target = ahead[0].target;
      gain += ballot.support(correction.shift) - ballot.support(map.shiftAt(target));
      ahead = ahead.subspan(ballot.votes.size());
      if (gain > bestGain) {
        bestGain = gain;
        correction.last = target;
        after = ahead;
        idle = 0;
      } else if (gain <= std::max<int64_t>(0, bestGain - kWorthwhile)) {
        break;
      }
    }
    if (bestGain >= kWorthwhile) {
      corrections.push_back(correction);
    }
    rest = bestGain >= kWorthwhile ? after : rest.subspan(first.votes.size());
  }
  return corrections;
}

}  // namespace berth::delta
