#pragma once

#include "buildtools/delta/bytes.hpp"

// The parts of a delta that bypass the coder. Each `take` removes what it returns from the front of `bytes`, and throws
// if that is not all there.
namespace berth::delta {

inline View takeBytes(View& bytes, uint64_t count) {
  requireSound(count <= bytes.size());
  const View taken = bytes.first(count);
  bytes = bytes.subspan(count);
  return taken;
}

// In LEB128.
inline void appendNumber(std::string& bytes, uint64_t number) {
  for (; number >= 0x80; number >>= 7) {
    bytes.push_back(static_cast<char>(number | 0x80));
  }
  bytes.push_back(static_cast<char>(number));
}

inline uint64_t takeNumber(View& bytes) {
  uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    requireSound(shift < 42);
    const uint8_t byte = takeBytes(bytes, 1)[0];
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) {
      return number;
    }
  }
}

// Its size, then its bytes.
inline void appendSized(std::string& bytes, std::string_view part) {
  appendNumber(bytes, part.size());
  bytes += part;
}

inline View takeSized(View& bytes) {
  const uint64_t size = takeNumber(bytes);
  return takeBytes(bytes, size);
}

}  // namespace berth::delta
