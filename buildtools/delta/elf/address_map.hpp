#pragma once

#include <vector>

#include "buildtools/delta/elf/layout.hpp"
#include "buildtools/delta/match/alignment.hpp"

namespace berth::delta {

// The addresses from `first` to `last` moved by `shift`, whatever the alignment says.
struct Correction {
  uint64_t first = 0;
  uint64_t last = 0;
  int64_t shift = 0;
};

// What the applier cannot tell from the alignment.
struct Moves {
  // For each loaded segment, how much further its addresses moved than its bytes did in the file.
  std::vector<int64_t> segmentShifts;
  std::vector<Correction> corrections;  // ascending, with no overlaps
};

// How far each address of the old program moved.
class AddressMap {
 public:
  AddressMap(const Layout& old, const Alignment& alignment, const Moves& moves);

  [[nodiscard]] int64_t shiftAt(uint64_t address) const {
    size_t piece = firstOfPage_[std::min(address >> pageBits_, firstOfPage_.size() - 1)];
    while (piece + 1 < pieces_.size() && pieces_[piece + 1].start <= address) {
      ++piece;
    }
    return pieces_[piece].shift;
  }

 private:
  struct Piece {
    uint64_t start;
    int64_t shift;
  };

  std::vector<Piece> pieces_;
  std::vector<uint32_t> firstOfPage_;
  int pageBits_ = 0;
};

}  // namespace berth::delta
