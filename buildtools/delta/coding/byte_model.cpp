#include "buildtools/delta/coding/byte_model.hpp"

#include <utility>

namespace berth::delta {

History History::at(View file, size_t position, Texture texture) {
  History history{.texture = texture, .machine = texture == Texture::kCode ? &X86Machine::instance() : nullptr};
  for (size_t i = position - std::min<size_t>(position, texture == Texture::kCode ? 40 : 8); i < position; ++i) {
    history.add(file[i]);
  }
  return history;
}

uint32_t& ByteModel::Echo::placeOf(uint64_t bytes) {
  return places[(scramble(bytes << (64 - (8 * order)) >> (64 - (8 * order))) >> 40) & (places.size() - 1)];
}

ByteModel::ByteModel(View old, View wanted, size_t expected)
    : old_(old), wanted_(wanted), predictor_(expected, 2 * History::kKinds) {
  const auto places = [](size_t count) {
    return zeroed<std::vector<uint32_t>>(std::bit_ceil(std::min<size_t>(count, 1 << 20)));
  };
  echoes_ = {Echo{6, places(32 * expected)}, Echo{3, places(2 * expected)}};
}

void ByteModel::indexOld(size_t start, size_t end, size_t stride) {
  for (size_t position = std::max<size_t>(start, 8); position < end; position += stride) {
    echoes_[0].placeOf(__builtin_bswap64(load<uint64_t>(old_, position - 8))) = static_cast<uint32_t>(position);
  }
}

void ByteModel::study(size_t start, size_t end, Texture texture) {
  History history = History::at(old_, start, texture);
  for (size_t position = start; position < end; ++position) {
    history.add(predict(nullptr, old_[position], position, history, {}));
  }
}

// An echo outlasts a few misses, as when only a register differs.
Hint ByteModel::listen(Echo& echo, size_t position, const History& history) const {
  // Only what the reader has already can be heard.
  const size_t known = std::max(position, old_.size());
  if (position != expectedPosition_ || echo.misses > 8 || echo.next >= known) {
    echo.next = echo.length = echo.misses = 0;
  }
  uint32_t& place = echo.placeOf(history.bytes);
  if (echo.length < 8 && place != 0 && place != echo.next && place < known) {
    size_t length = 0;
    while (length < 8 && length < place &&
           byteAt(place - 1 - length) == static_cast<uint8_t>(history.bytes >> (8 * length))) {
      ++length;
    }
    if (std::cmp_greater_equal(length, echo.order) && length > echo.length) {
      echo.next = place;
      echo.length = length;
      echo.misses = 0;
    }
  }
  place = static_cast<uint32_t>(position);
  if (echo.next == 0) {
    return {};
  }
  const size_t strength = echo.length < 8 ? echo.length : std::min<size_t>(4 + std::bit_width(echo.length), 11);
  return {byteAt(echo.next), 1 + strength + (12 * std::min<size_t>(echo.misses, 2)) +
                                 (36 * std::min<size_t>(static_cast<size_t>(history.role), 6))};
}

uint8_t ByteModel::predict(Coder* coder, uint8_t byte, size_t position, const History& history, Hint replaced) {
  const std::array<Hint, 3> hints = {listen(echoes_[0], position, history), listen(echoes_[1], position, history),
                                     replaced};
  const bool isEdit = replaced.kind > History::kKinds;
  std::array<uint64_t, 9> contexts{};
  if (history.texture == Texture::kCode) {
    const uint64_t place = history.state + 256U;
    const uint64_t current = (uint64_t{history.instruction} << 9) | place;
    const uint64_t inOperand = history.role == Role::kOperand ? history.last(1) : 0;
    const uint64_t withPrevious = combine(history.previous, current + (inOperand << 44));
    contexts = {place,
                (history.last(1) << 9) | place,
                (history.last(2) << 9) | place,
                (history.last(3) << 9) | place,
                (history.last(5) << 9) | place,
                current,
                withPrevious,
                combine(withPrevious, history.beforePrevious),
                isEdit ? combine(current, replaced.byte) : combine(place + 512, hints[1].byte)};
  } else {
    const auto texture = static_cast<uint64_t>(history.texture);
    contexts = {0,
                history.last(1),
                history.last(2),
                history.last(3),
                history.last(4),
                history.last(6),
                combine(history.bytes & 0xFF00FF00, position % 4),
                combine(history.bytes >> 56, position % 8),
                combine(hints[1].byte, history.last(1))};
    for (uint64_t& context : contexts) {
      context = (context << 9) | texture;
    }
  }
  byte = predictor_.code(coder, byte, contexts, hints, (2 * history.kind()) + (isEdit ? 1 : 0));

  for (size_t i = 0; i < echoes_.size(); ++i) {
    if (Echo& echo = echoes_.at(i); echo.next != 0) {
      const bool held = hints.at(i).byte == byte;
      echo.length = held ? echo.length + 1 : 0;
      echo.misses = echo.length >= 16 ? 0 : echo.misses + (held ? 0 : 1);
      ++echo.next;
    }
  }
  expectedPosition_ = position + 1;
  return byte;
}

uint8_t ByteModel::code(Coder& coder, uint8_t byte, size_t position, const History& history, uint8_t replaced,
                        bool isEdit) {
  return predict(&coder, byte, old_.size() + position, history,
                 {replaced, 1 + history.kind() + (isEdit ? History::kKinds : 0)});
}

}  // namespace berth::delta
