#include "buildtools/delta/coding/script.hpp"

#include <utility>

namespace berth::delta {
namespace {

// Codes a value as its distance from the nearest of four guesses, and returns it with that guess's number.
class GuessModel {
 public:
  std::pair<int64_t, size_t> code(Coder& coder, const std::array<int64_t, 4>& guesses, int64_t value) {
    const auto* const nearest = std::ranges::min_element(
        guesses, {}, [&](int64_t guess) { return std::bit_width(static_cast<uint64_t>(std::abs(value - guess))); });
    const size_t chosen = NumberModel::tree(coder, which_, static_cast<size_t>(nearest - guesses.begin()), 2);
    return {guesses.at(chosen) + distances_.at(chosen).codeSigned(coder, value - guesses.at(chosen)), chosen};
  }

 private:
  std::array<Choice, 4> which_ = {Choice(), Choice(16000), Choice(20000)};
  std::array<NumberModel, 4> distances_ = {NumberModel(4, 18000), NumberModel(3), NumberModel(4),
                                           NumberModel(6, 18000)};
};

class CopyModel {
 public:
  CopyModel(size_t oldSize, size_t newSize) : oldSize_(oldSize), newSize_(newSize) {}

  // The first copy from `position` on. An empty one at the end of the file stands for none.
  Copy code(Coder& coder, size_t position, const Copy& copy) {
    // Most files begin as they did, and go on so for long.
    if (position == 0 && coder.code(copy.to == 0 && copy.from == 0, 64000)) {
      NumberModel lengths(12, 3000);
      return finish(coder, lengths, 0, 0, copy.length);
    }
    const size_t onMainLine = last_ == main_ ? 1 : 0;
    const uint64_t gap = gaps_.at(onMainLine).code(coder, copy.to - position);
    requireSound(gap <= newSize_ - position);
    position += gap;
    const size_t rest = newSize_ - position;
    if (rest == 0) {
      return {.to = static_cast<uint32_t>(position)};
    }
    // The gap took the place of as many old bytes, or of none.
    const auto here = static_cast<int64_t>(position);
    const std::array<int64_t, 4> guesses = {here - main_.shift(), last_.from + last_.length, here - last_.shift(),
                                            onMainLine == 1 ? here - earlierMain_.shift() : main_.from + main_.length};
    const auto [from, guess] = sources_.at((2 * onMainLine) + (gap == 0 ? 1 : 0)).code(coder, guesses, copy.from);
    const int64_t distance = std::abs(from - guesses.at(guess));
    requireSound(from >= 0 && std::cmp_less(from, oldSize_));
    return finish(coder, lengths_.at((distance > 32 ? 1U : 0U) + (distance > 4096 ? 1U : 0U)), position,
                  static_cast<size_t>(from), copy.length);
  }

 private:
  Copy finish(Coder& coder, NumberModel& lengths, size_t position, size_t from, uint64_t length) {
    const size_t room = std::min(newSize_ - position, oldSize_ - from);
    // Zero stands for all that there is room for.
    length = lengths.code(coder, length == room ? 0 : length, room);
    length = length == 0 ? room : length;
    requireSound(length > 0 && length <= room);
    last_ = {static_cast<uint32_t>(position), static_cast<uint32_t>(from), static_cast<uint32_t>(length)};
    if (length >= kMainLineLength) {
      earlierMain_ = std::abs(last_.shift() - main_.shift()) > 4096 ? main_ : earlierMain_;
      main_ = last_;
    }
    return last_;
  }

  size_t oldSize_;
  size_t newSize_;
  std::array<NumberModel, 2> gaps_ = {NumberModel(3), NumberModel(3)};
  std::array<GuessModel, 4> sources_;
  std::array<NumberModel, 3> lengths_ = {NumberModel(8, 8000), NumberModel(6, 2000), NumberModel(4, 1000)};
  Copy last_;
  Copy main_;
  Copy earlierMain_;
};

}  // namespace

void codeSize(Coder& coder, size_t oldSize, size_t limit, size_t& newSize) {
  // Programs grow by whole pages.
  constexpr int64_t kPage = 4096;
  const auto growth = static_cast<int64_t>(newSize - oldSize);
  const int64_t unit = coder.code(growth % kPage == 0, 48000) ? kPage : 1;
  newSize =
      oldSize + static_cast<size_t>(unit * NumberModel(unit == 1 ? 7 : 1, 48000).codeSigned(coder, growth / unit));
  requireSound(newSize <= limit);
}

void codeStamps(Coder& coder, const Stamps& old, Stamps& stamps) {
  for (size_t i = 0; i < stamps.size(); ++i) {
    std::string& stamp = stamps.at(i);
    if (coder.code(stamp == old.at(i), old.at(i).empty() ? 65000 : 8000)) {
      stamp = old.at(i);
      continue;
    }
    stamp.resize(coder.code(stamp.size() == old.at(i).size(), 65000) ? old.at(i).size()
                                                                     : coder.codeBits(stamp.size(), 7));
    for (char& byte : stamp) {
      byte = static_cast<char>(coder.codeBits(static_cast<uint8_t>(byte), 8));
    }
  }
}

void codeAlignment(Coder& coder, size_t oldSize, size_t newSize, Alignment& alignment) {
  const Alignment whole = {{0, 0, static_cast<uint32_t>(newSize)}};
  if (newSize == oldSize && newSize > 0 && coder.code(alignment == whole, 1U << 15)) {
    alignment = whole;
    return;
  }
  CopyModel model(oldSize, newSize);
  for (size_t index = 0, position = 0; position < newSize; ++index) {
    const Copy copy = model.code(
        coder, position, index < alignment.size() ? alignment[index] : Copy{.to = static_cast<uint32_t>(newSize)});
    if (coder.isReading() && copy.length > 0) {
      alignment.push_back(copy);
    }
    position = size_t{copy.to} + copy.length;
  }
}

void codeMoves(Coder& coder, const Layout& old, const Alignment& alignment, Moves& moves) {
  NumberModel numbers(4, 60000);
  moves.segmentShifts.resize(old.loads.size());
  for (int64_t& shift : moves.segmentShifts) {
    shift = numbers.codeSigned(coder, shift);
  }
  const uint64_t count = NumberModel(2, 40000).code(coder, moves.corrections.size());
  if (count == 0) {
    return;
  }
  const AddressMap uncorrected(old, alignment, {moves.segmentShifts, {}});
  NumberModel gaps(11, 1000);
  NumberModel lengths(6, 30000);
  GuessModel shifts;
  uint64_t next = 0;
  std::array<int64_t, 2> recent{};
  for (size_t i = 0; i < count; ++i) {
    Correction& correction = coder.isReading() ? moves.corrections.emplace_back() : moves.corrections[i];
    correction.first = next + gaps.code(coder, correction.first - next);
    correction.last = correction.first + lengths.code(coder, correction.last - correction.first);
    const int64_t derived = uncorrected.shiftAt(correction.first);
    correction.shift =
        shifts.code(coder, {derived, recent[0], recent[1], uncorrected.shiftAt(correction.last + 64)}, correction.shift)
            .first;
    requireSound(correction.last <= old.highest && std::abs(correction.shift) <= UINT32_MAX);
    recent = {correction.shift, recent[0]};
    next = correction.last + 1;
  }
}

}  // namespace berth::delta
