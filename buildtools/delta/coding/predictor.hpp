#pragma once

#include <vector>

#include "buildtools/delta/coding/coder.hpp"

// Logistic mixing of what followed several contexts before. All of it is in integers, so that every machine agrees.
namespace berth::delta {

// A logit is ln(p / (1 - p)) in 256ths.
constexpr int kLogitLimit = 2815;

inline constexpr auto kChanceOfLogit = [] {
  std::array<uint16_t, (2 * kLogitLimit) + 1> chances{};
  uint64_t odds = uint64_t{1} << 31;  // against
  for (size_t i = 0; i <= kLogitLimit; ++i) {
    const uint64_t chance = std::min<uint64_t>((uint64_t{1} << 47) / ((uint64_t{1} << 31) + odds), 65535);
    chances.at(kLogitLimit + i) = static_cast<uint16_t>(chance);
    chances.at(kLogitLimit - i) = static_cast<uint16_t>(65536 - chance);
    odds = (odds * 4278222805) >> 32;  // e^(-1/256)
  }
  return chances;
}();

// By the top ten bits of a chance.
inline constexpr auto kLogitOfChance = [] {
  std::array<int16_t, 1024> logits{};
  size_t logit = 0;
  for (size_t i = 0; i < logits.size(); ++i) {
    while (kChanceOfLogit.at(logit) < (64 * i) + 32) {
      ++logit;
    }
    logits.at(i) = static_cast<int16_t>(static_cast<int>(logit) - kLogitLimit);
  }
  return logits;
}();

// The chance of a one, less a half, in the top 13 bits; how often it was seen, up to 7, in the rest. Zero knows
// nothing.
struct Counter {
  int16_t bits = 0;

  [[nodiscard]] size_t seen() const { return static_cast<size_t>(bits & 7); }
  [[nodiscard]] int logit() const { return kLogitOfChance[(static_cast<uint16_t>(bits) ^ 0x8000U) >> 6]; }

  void learn(bool bit) {
    static constexpr std::array<int, 8> kRates = {190, 102, 73, 57, 46, 39, 32, 16};  // in 256ths
    const int chance = bits >> 3;
    const int moved = chance + ((((bit ? 4095 : -4096) - chance) * kRates[seen()] + 128) >> 8);
    bits = static_cast<int16_t>((moved * 8) | std::min((bits & 7) + 1, 7));
  }
};

// Weighs counters by how well each has done when it had been seen that often. Each weight is the sum of two: one from
// the caller's set, and a trim for the number of contexts that know anything.
template <size_t Inputs>
class Mixer {
 public:
  using Counters = std::array<Counter*, Inputs>;

  // The first weights, in 65536ths, are `weight`, and `lastWeight` for the last input.
  Mixer(size_t sets, int rate, int weight, int lastWeight)
      : weights_(sets, initialWeights(weight, lastWeight)), trims_(Inputs + 1), uses_(sets), rate_(rate) {}

  // With no coder it only learns.
  bool code(Coder* coder, bool bit, const Counters& counters, size_t set, size_t informed) {
    Weights& weights = weights_[set];
    Weights& trims = trims_[informed];
    std::array<int32_t, Inputs> logits;
    std::array<size_t, Inputs> seen;
    int64_t sum = 0;
    for (size_t i = 0; i < Inputs; ++i) {
      logits[i] = counters[i]->logit();
      seen[i] = counters[i]->seen();
      sum += logits[i] * (int64_t{weights[i][seen[i]]} + trims[i][seen[i]]);
    }
    const int chance =
        kChanceOfLogit[static_cast<size_t>(std::clamp<int64_t>(sum >> 16, -kLogitLimit, kLogitLimit) + kLogitLimit)];
    bit = coder != nullptr ? coder->code(bit, static_cast<uint32_t>(chance)) : bit;

    // A set learns fast while it is new.
    uses_[set] += uses_[set] < 65535 ? 1 : 0;
    const int miss = (bit ? 65536 : 0) - chance;
    const int error = (miss * (rate_ + (24000 / (uses_[set] + 256)))) >> 8;
    const int trimError = (miss * 14) >> 8;
    const auto adjust = [](int32_t& weight, int amount) {
      weight = static_cast<int32_t>(int64_t{weight} + ((amount + 2048) >> 12));
    };
    for (size_t i = 0; i < Inputs; ++i) {
      adjust(weights[i][seen[i]], logits[i] * error);
      adjust(trims[i][seen[i]], logits[i] * trimError);
      counters[i]->learn(bit);
    }
    return bit;
  }

 private:
  using Weights = std::array<std::array<int32_t, 8>, Inputs>;

  static Weights initialWeights(int weight, int lastWeight) {
    Weights weights;
    for (size_t i = 0; i < Inputs; ++i) {
      weights[i].fill(i + 1 < Inputs ? weight : lastWeight);
    }
    return weights;
  }

  std::vector<Weights> weights_;
  std::vector<Weights> trims_;
  std::vector<int> uses_;
  int rate_;
};

// Counters by context, `Count` for each. A context takes over the place of one that it collides with.
template <size_t Count>
class CounterTable {
 public:
  explicit CounterTable(size_t expected)
      : bits_(std::clamp(std::bit_width(expected), 8, Count == 1 ? 18 : 17)),
        slots_(zeroed<std::vector<Slot>>(size_t{1} << bits_)) {}

  void prefetch(uint64_t hash) const { __builtin_prefetch(&slots_[hash >> (64 - bits_)]); }

  Counter* find(uint64_t hash) {
    Slot& slot = slots_[hash >> (64 - bits_)];
    // With no branch, since it would go either way.
    const auto check = static_cast<uint16_t>(hash >> 24);
    const auto kept = static_cast<int16_t>(slot.check == check ? -1 : 0);
    for (Counter& counter : slot.counters) {
      counter.bits &= kept;
    }
    slot.check = check;
    return slot.counters.data();
  }

 private:
  struct alignas(2 * (Count + 1)) Slot {
    uint16_t check = 0;
    std::array<Counter, Count> counters{};
  };

  int bits_;
  std::vector<Slot> slots_;
};

template <size_t Contexts>
class FlagPredictor {
 public:
  FlagPredictor(size_t expected, size_t sets) : table_(expected * Contexts), mixer_(sets, 10, 10000, 60000) {}

  // `prior` is the caller's own counter, which starts out knowing something.
  bool code(Coder& coder, bool flag, const std::array<uint64_t, Contexts>& contexts, Counter& prior, size_t set) {
    typename Mixer<Contexts + 1>::Counters counters;
    counters.back() = &prior;
    for (size_t i = 0; i < Contexts; ++i) {
      counters[i] = table_.find(scramble((contexts[i] * 16) + i + 1));
    }
    return mixer_.code(&coder, flag, counters, set, 0);
  }

 private:
  CounterTable<1> table_;
  Mixer<Contexts + 1> mixer_;
};

// A guess at a byte. Its kind, below 256, is what its record is kept under.
struct Hint {
  uint8_t byte = 0;
  size_t kind = 0;
};

template <size_t Contexts, size_t Hints>
class BytePredictor {
 public:
  BytePredictor(size_t expected, size_t sets) : table_(expected * Contexts * 2), mixer_(sets * 2, 7, 13000, 13000) {}

  // With no coder it only learns.
  uint8_t code(Coder* coder, uint8_t byte, const std::array<uint64_t, Contexts>& contexts,
               const std::array<Hint, Hints>& hints, size_t set) {
    unsigned known = 1;  // the bits so far, below a leading one
    for (int shift = 7; shift >= 0;) {
      std::array<uint64_t, Contexts> hashes;
      for (size_t i = 0; i < Contexts; ++i) {
        hashes[i] = scramble((contexts[i] * 512) + (uint64_t{known} * 16) + i);
        table_.prefetch(hashes[i]);
      }
      std::array<Counter*, Contexts> trees;
      for (size_t i = 0; i < Contexts; ++i) {
        trees[i] = table_.find(hashes[i]);
      }
      for (unsigned node = 1; node < 16; --shift) {
        typename Mixer<Contexts + Hints>::Counters counters;
        size_t informed = 0;
        for (size_t i = 0; i < Contexts; ++i) {
          counters[i] = trees[i] + node - 1;
          informed += std::min<size_t>(counters[i]->seen(), 1);
        }
        for (size_t i = 0; i < Hints; ++i) {
          counters[Contexts + i] = recordOf(i, hints[i], known, shift);
        }
        const bool firstHolds = counters[Contexts] != records_[0].data();
        const bool bit =
            mixer_.code(coder, ((byte >> shift) & 1) != 0, counters, (2 * set) + (firstHolds ? 1 : 0), informed);
        node = (2 * node) + (bit ? 1 : 0);
        known = (2 * known) + (bit ? 1 : 0);
      }
    }
    return static_cast<uint8_t>(known);
  }

 private:
  // A hint that has gone wrong gets the first record, which knows nothing.
  Counter* recordOf(size_t index, const Hint& hint, unsigned known, int shift) {
    const unsigned guess = (hint.byte + 256U) >> shift;
    const bool holds = guess >> 1 == known && hint.kind != 0;
    records_[index][0] = {};
    return &records_[index][holds ? (hint.kind * 4) + (guess & 1) + (shift == 7 ? 2 : 0) : 0];
  }

  CounterTable<15> table_;
  std::array<std::array<Counter, 1024>, Hints> records_{};
  Mixer<Contexts + Hints> mixer_;
};

}  // namespace berth::delta
