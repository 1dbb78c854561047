#pragma once

#include <vector>

#include "buildtools/delta/bytes.hpp"

namespace berth::delta {

// A stretch of the new file that resembles one of the old. The bytes in it that differ are *edits*.
struct Copy {
  uint32_t to = 0;
  uint32_t from = 0;
  uint32_t length = 0;

  [[nodiscard]] int64_t shift() const { return int64_t{to} - from; }
  bool operator==(const Copy&) const = default;
};

// In the new file's order, with no overlaps there. The bytes between copies are *literals*.
using Alignment = std::vector<Copy>;

// A copy this long is taken for the main line, which shorter ones leave and come back to.
constexpr uint32_t kMainLineLength = 96;

// Looks for the alignment that takes the fewest bits to send, with its edits and literals.
// Edits are cheap where they repeat, as in a table whose rows all changed alike.
enum class Edits : uint8_t { kDear, kCheap };
Alignment align(View old, View wanted, Edits edits = Edits::kDear);

// Joins long copies that have the same shift, over whatever lies between them.
Alignment bridged(const Alignment& alignment);

// Calls visit(position in the new file, position in the old) for each edit.
template <typename Visit>
void forEachEdit(View old, View wanted, const Copy& copy, Visit visit) {
  for (size_t done = 0;; ++done) {
    done += commonLength(old.subspan(copy.from + done, copy.length - done), wanted.subspan(copy.to + done));
    if (done == copy.length) {
      return;
    }
    visit(copy.to + done, copy.from + done);
  }
}

// Calls visit(start, length) for each run of literals.
template <typename Visit>
void forEachGap(const Alignment& alignment, size_t size, Visit visit) {
  size_t position = 0;
  for (const Copy& copy : alignment) {
    visit(position, copy.to - position);
    position = copy.to + copy.length;
  }
  visit(position, size - position);
}

inline size_t countLiterals(const Alignment& alignment, size_t size) {
  for (const Copy& copy : alignment) {
    size -= copy.length;
  }
  return size;
}

}  // namespace berth::delta
