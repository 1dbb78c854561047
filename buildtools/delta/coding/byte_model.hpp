#pragma once

#include "buildtools/delta/coding/predictor.hpp"
#include "buildtools/delta/elf/x86.hpp"

namespace berth::delta {

// What a stretch of a file holds.
enum class Texture : uint8_t { kData, kCode, kFrames, kTable };

// What has just gone by in a file.
struct History {
  Texture texture = Texture::kData;
  uint64_t bytes = 0;  // the last eight, the newest lowest
  // In code only.
  X86Machine::State state = 0;
  Role role = Role::kStart;
  uint32_t instruction = 0;  // this one's bytes so far, less operands
  uint32_t previous = 0;
  uint32_t beforePrevious = 0;

  // The history at `position`, from the bytes just before it.
  static History at(View file, size_t position, Texture texture);

  void add(uint8_t byte) {
    bytes = (bytes << 8) | byte;
    if (texture == Texture::kCode) {
      instruction = role < Role::kOperand ? (instruction << 8) | byte : instruction;
      state = machine->next(state, byte);
      role = machine->role(state);
      if (state == 0) {
        beforePrevious = previous;
        previous = instruction;
        instruction = 0;
      }
    }
  }

  [[nodiscard]] uint64_t last(int count) const { return bytes & ((uint64_t{1} << (8 * count)) - 1); }

  // A small number for the kind of byte that comes next.
  static constexpr size_t kKinds = 13;
  [[nodiscard]] size_t kind() const {
    return texture == Texture::kCode ? 3 + static_cast<size_t>(role)
                                     : std::max<size_t>(static_cast<size_t>(texture), 1) - 1;
  }

  const X86Machine* machine = nullptr;
};

// Predicts the bytes that the old file does not supply.
class ByteModel {
 public:
  // `expected` is how many bytes it will see.
  ByteModel(View old, View wanted, size_t expected);

  // Notes where the old file's phrases are, so that literals can repeat them.
  void indexOld(size_t start, size_t end, size_t stride);
  // Learns from a stretch of the old file.
  void study(size_t start, size_t end, Texture texture);

  // `replaced` is the old byte that is known to be wrong here, or the one that would have come next.
  uint8_t code(Coder& coder, uint8_t byte, size_t position, const History& history, uint8_t replaced, bool isEdit);

 private:
  // Follows the last place where the latest bytes were seen. Positions run through the old file, then the new.
  struct Echo {
    int order = 0;
    std::vector<uint32_t> places;
    size_t next = 0;
    size_t length = 0;
    size_t misses = 0;

    uint32_t& placeOf(uint64_t bytes);
  };

  [[nodiscard]] uint8_t byteAt(size_t position) const {
    return position < old_.size() ? old_[position] : wanted_[position - old_.size()];
  }
  Hint listen(Echo& echo, size_t position, const History& history) const;
  uint8_t predict(Coder* coder, uint8_t byte, size_t position, const History& history, Hint replaced);

  View old_;
  View wanted_;
  std::array<Echo, 2> echoes_;
  size_t expectedPosition_ = 0;
  BytePredictor<9, 3> predictor_;
};

}  // namespace berth::delta
