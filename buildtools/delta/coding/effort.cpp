#include "buildtools/delta/coding/effort.hpp"

namespace berth::delta {
namespace {

// The applier's work, in about nanoseconds.
constexpr size_t kPerByte = 450;
constexpr size_t kPerFlag = 85;
constexpr size_t kPerPhrase = 2;
constexpr size_t kStudyLimit = size_t{1} << 20;
constexpr size_t kWatchLevels = 6;

// A small file is done in a moment anyway. For a large one, this leaves room for 30 MB/s with all the rest.
size_t workAllowed(size_t size) { return size < kLargeSize ? 60'000'000 : (15 * size) - 10'000'000; }

struct Tally {
  size_t literals = 0;
  size_t edits = 0;
  std::array<size_t, kWatchLevels> flags{};  // at each level of watch
};

Tally tally(const Content& content) {
  Tally counts{.literals = countLiterals(content.alignment, content.wanted.size())};
  for (const Copy& copy : content.alignment) {
    size_t last = 0;
    const auto watchUpTo = [&](size_t position) {
      for (size_t level = 0; level < kWatchLevels && last != 0; ++level) {
        counts.flags.at(level) += std::min(position + 1 - last, Effort{.watch = level}.watchedBytes());
      }
      last = position + 1;
    };
    forEachEdit(content.old, content.wanted, copy, [&](size_t position, size_t) {
      ++counts.edits;
      watchUpTo(position);
    });
    watchUpTo(copy.to + copy.length - 1);
  }
  return counts;
}

}  // namespace

Effort Effort::affordable(const Content& content) {
  if (content.shunsModels) {
    return {.modelsLiterals = false, .modelsEdits = false};
  }
  const Tally counts = tally(content);
  size_t left = workAllowed(content.wanted.size());
  const auto afford = [&](size_t work) {
    const bool possible = work <= left;
    left -= possible ? work : 0;
    return possible;
  };
  Effort effort;
  effort.modelsEdits = afford((counts.edits * kPerByte) + (counts.flags[0] * kPerFlag));
  effort.modelsLiterals = effort.modelsEdits && afford(counts.literals * kPerByte);
  const size_t literals = effort.modelsLiterals ? counts.literals : 0;
  effort.volume = std::bit_width(counts.edits + literals > 0 ? (2 * (counts.edits + literals)) - 1 : 0);

  // The rest gains less, so it gets only a part of what is left, and little where little has changed.
  left -= std::min(left, workAllowed(content.wanted.size()) / 3);
  left = std::min(left, (2 * content.wanted.size()) + (3000 * (counts.edits + literals)));
  for (uint64_t level = 1; level <= 4 && effort.index == 0 && literals * 2000 > content.old.size() + 40000; ++level) {
    const size_t work = content.old.size() * kPerPhrase >> (level - 1);
    effort.index = work <= left / 3 && afford(work) ? level : 0;
  }
  for (size_t share = left / 2; effort.watch < kWatchLevels - 1; ++effort.watch) {
    const size_t work = (counts.flags.at(effort.watch + 1) - counts.flags.at(effort.watch)) * kPerFlag;
    if (work > share || !afford(work)) {
      break;
    }
    share -= work;
  }
  const size_t useful =
      std::min({left / kPerByte,
                (24 * literals) + (effort.modelsLiterals && counts.edits > 16 ? 8 * counts.edits : 0) +
                    std::min<size_t>(20 * literals, 16384),
                2 * content.old.size(), kStudyLimit});
  while (Effort{.study = effort.study + 1}.studyBytes() <= useful) {
    ++effort.study;
  }
  return effort;
}

void Effort::code(Coder& coder) {
  constexpr uint32_t kLikely = 60000;
  modelsLiterals = coder.code(modelsLiterals, kLikely);
  modelsEdits = modelsLiterals || coder.code(modelsEdits, 1U << 15);
  if (modelsEdits && coder.code(volume > 0, kLikely / 2)) {
    // Most deltas are tiny, and have the usual values.
    const auto usually = [&](uint64_t usual, uint64_t value, int bits) {
      return coder.code(value == usual, 40000) ? usual : coder.codeBits(value, bits);
    };
    volume = 1 + NumberModel(2).code(coder, volume - 1);
    watch = usually(kWatchLevels - 1, watch, 3);
    study = usually(0, study, 5);
    index = usually(0, index, 3);
    requireSound(volume <= 32 && studyBytes() <= kStudyLimit);
  } else {
    volume = watch = study = index = 0;
  }
}

}  // namespace berth::delta
