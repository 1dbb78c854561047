#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "buildtools/delta/huge_pages.hpp"
#include "common/error.hpp"

namespace berth::delta {

static_assert(std::endian::native == std::endian::little, "numbers in files are read as they lie");

using View = std::span<const uint8_t>;
using Bytes = std::span<uint8_t>;

inline View viewOf(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }
inline Bytes bytesOf(std::string& text) { return {reinterpret_cast<uint8_t*>(text.data()), text.size()}; }
inline std::string_view textOf(View bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

// The caller has checked the bounds.
template <typename Value>
Value load(View bytes, size_t position) {
  Value value;
  std::memcpy(&value, bytes.data() + position, sizeof value);
  return value;
}

template <typename Value>
void store(Bytes bytes, size_t position, Value value) {
  std::memcpy(bytes.data() + position, &value, sizeof value);
}

// Wraps around.
template <typename Value>
void addTo(Bytes bytes, size_t position, uint64_t amount) {
  store(bytes, position, static_cast<Value>(load<Value>(bytes, position) + amount));
}

// How many bytes two views have in common at their start.
inline size_t commonLength(View left, View right) {
  const size_t limit = std::min(left.size(), right.size());
  size_t length = 0;
  for (; length + 8 <= limit; length += 8) {
    if (const uint64_t difference = load<uint64_t>(left, length) ^ load<uint64_t>(right, length); difference != 0) {
      return length + (static_cast<size_t>(std::countr_zero(difference)) / 8);
    }
  }
  while (length < limit && left[length] == right[length]) {
    ++length;
  }
  return length;
}

// Its high bits are the good ones.
constexpr uint64_t scramble(uint64_t value) { return value * 0x9E3779B97F4A7C15; }

// One context out of two.
constexpr uint64_t combine(uint64_t a, uint64_t b) { return (scramble(a) >> 20) + b; }

inline void requireSound(bool sound) {
  if (!sound) {
    throw Error("the delta was made from another old file, or is damaged; check both");
  }
}

}  // namespace berth::delta
