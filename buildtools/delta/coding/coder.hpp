#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "buildtools/delta/bytes.hpp"

namespace berth::delta {

// A binary arithmetic coder that runs either way, so that each model is written once. When writing, code() takes a
// value and returns it; when reading, it ignores its argument and returns what was written.
class Coder {
 public:
  Coder() = default;
  explicit Coder(View input) : isReading_(true), input_(input) {
    for (int i = 0; i < 4; ++i) {
      window_ = (window_ << 8) | nextInput();
    }
  }

  [[nodiscard]] bool isReading() const { return isReading_; }

  // `chance` is that of a one, from 1 to 65535 in 65536.
  bool code(bool bit, uint32_t chance) {
    const uint32_t middle = low_ + static_cast<uint32_t>((uint64_t{high_ - low_} * chance) >> 16);
    bit = isReading_ ? window_ <= middle : bit;
    high_ = bit ? middle : high_;
    low_ = bit ? low_ : middle + 1;
    while (((low_ ^ high_) >> 24) == 0) {
      if (isReading_) {
        window_ = (window_ << 8) | nextInput();
      } else {
        output_.push_back(static_cast<char>(low_ >> 24));
      }
      low_ <<= 8;
      high_ = (high_ << 8) | 0xFF;
    }
    return bit;
  }

  uint64_t codeBits(uint64_t value, int count) {
    uint64_t result = 0;
    while (count-- > 0) {
      result = (result << 1) | (code(((value >> count) & 1) != 0, 1U << 15) ? 1 : 0);
    }
    return result;
  }

  // One byte settles the rest, since the reader goes on with zeros.
  std::string finish() {
    output_.push_back(static_cast<char>(high_ >> 24));
    return std::move(output_);
  }

  // After the last value has been read.
  void requireEnd() const { requireSound(consumed_ == input_.size() + 3); }

 private:
  uint32_t nextInput() {
    requireSound(consumed_ < input_.size() + 3);
    return consumed_++ < input_.size() ? input_[consumed_ - 1] : 0;
  }

  bool isReading_ = false;
  View input_;
  size_t consumed_ = 0;
  std::string output_;
  uint32_t low_ = 0;
  uint32_t high_ = UINT32_MAX;
  uint32_t window_ = 0;
};

// Learns how often one yes-or-no choice is yes.
class Choice {
 public:
  Choice() = default;
  explicit Choice(int32_t firstGuess) : chance_(firstGuess), seen_(4) {}

  bool code(Coder& coder, bool bit) {
    bit = coder.code(bit, std::clamp<uint32_t>(static_cast<uint32_t>(chance_), 64, 65472));
    chance_ += ((bit ? 65535 : 0) - chance_) / (seen_ + 2);
    seen_ += seen_ < 60 ? 1 : 0;
    return bit;
  }

 private:
  int32_t chance_ = 1 << 15;
  int32_t seen_ = 0;
};

// Learns the sizes, and the leading and last bits, of one kind of number below 2^40.
class NumberModel {
 public:
  // At first it expects numbers around 2^typicalBits.
  explicit NumberModel(int typicalBits, int32_t chanceOfZero = 14000) : isZero_(chanceOfZero) {
    std::array<int32_t, 128> weights{};
    for (size_t bits = 0; bits < 40; ++bits) {
      const int distance = static_cast<int>(bits) - typicalBits;
      weights.at(64 + bits) = (bits < 26 ? 4096 : 512) / (12 + (distance * distance)) + 1;
    }
    for (size_t node = 63; node > 0; --node) {
      weights.at(node) = weights.at(2 * node) + weights.at((2 * node) + 1);
      sizes_.at(node) = Choice(65535 * weights.at((2 * node) + 1) / std::max(weights.at(node), 1));
    }
  }
  NumberModel() : NumberModel(6) {}

  // Nothing is spent on sizes that `limit` rules out, but a damaged value can still be above it.
  uint64_t code(Coder& coder, uint64_t value, uint64_t limit = UINT64_MAX) {
    if (isZero_.code(coder, value == 0)) {
      return 0;
    }
    const auto top = std::bit_width(limit) - 1;
    const auto given = std::bit_width(value) - 1;
    int bits = 0;
    for (size_t node = 1; node < 64;) {
      const int step = 64 >> std::bit_width(node);
      const bool isSet = bits + step <= top && sizes_[node].code(coder, (given & step) != 0);
      bits += isSet ? step : 0;
      node = (2 * node) + (isSet ? 1 : 0);
    }
    requireSound(bits < 40);
    const int leading = std::min(bits, 3);
    const int last = std::min(bits - leading, 4);
    const int middle = bits - leading - last;
    uint64_t result =
        (1U << leading) | tree(coder, leading_.at(static_cast<size_t>(bits)), value >> (bits - leading), leading);
    result = (result << middle) | coder.codeBits(value >> last, middle);
    return (result << last) | (last == 4 ? tree(coder, last_, value, 4) : coder.codeBits(value, last));
  }

  int64_t codeSigned(Coder& coder, int64_t value) {
    const auto size = static_cast<int64_t>(code(coder, static_cast<uint64_t>(value < 0 ? -value : value)));
    return size != 0 && isNegative_.code(coder, value < 0) ? -size : size;
  }

  static uint64_t tree(Coder& coder, std::span<Choice> nodes, uint64_t value, int bits) {
    size_t node = 1;
    for (int i = bits - 1; i >= 0; --i) {
      node = (2 * node) + (nodes[node].code(coder, ((value >> i) & 1) != 0) ? 1 : 0);
    }
    return node - (size_t{1} << bits);
  }

 private:
  template <size_t Count>
  static std::array<Choice, Count> even() {
    std::array<Choice, Count> choices;
    choices.fill(Choice(1 << 15));
    return choices;
  }

  Choice isZero_;
  Choice isNegative_;
  std::array<Choice, 64> sizes_;
  std::vector<std::array<Choice, 8>> leading_{40, even<8>()};
  std::array<Choice, 16> last_ = even<16>();
};

}  // namespace berth::delta
