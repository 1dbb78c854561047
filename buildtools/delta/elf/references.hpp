#pragma once

#include <functional>

#include "buildtools/delta/elf/layout.hpp"

namespace berth::delta {

// A field that changes when things move. In normal form it grows by as much as `target` moves, less the move of
// `base`, in units of `scale`.
struct Reference {
  static constexpr uint64_t kNoBase = UINT64_MAX;
  // Widths that are not whole bytes.
  static constexpr uint8_t kSixBits = 0;
  static constexpr uint8_t kTwoSeptets = 3;  // a LEB128 number of two bytes

  size_t position = 0;
  uint8_t width = 4;
  uint64_t target = 0;
  uint64_t base = kNoBase;
  uint8_t scale = 1;
};

using ReferenceVisitor = std::function<void(const Reference&)>;

// `file` is as the linker made it. A false find costs some bits in the delta, and does no other harm.
void findReferences(View file, const Layout& layout, const ReferenceVisitor& visit);

// Those in .eh_frame, and in the tables of exception handlers that it points to.
void findUnwindReferences(View file, const Layout& layout, const ReferenceVisitor& visit);

}  // namespace berth::delta
