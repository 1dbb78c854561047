#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace berth::delta {

// What a byte of x86-64 code is. Those from kShortJump on mark the first byte of a field that may hold an address.
enum class Role : uint8_t {
  kStart,  // of an instruction
  kOpcode,
  kModRm,
  kSib,
  kOperand,
  kShortJump,
  kJump,
  kCall,
  kRipRelative,
  kAbsolute,  // any other displacement or immediate of four bytes or more
};

// Splits x86-64 code into instructions, a byte at a time. It never looks at an operand's value, so rewriting addresses
// does not change the split. In data it loses step, and finds it again within a few instructions.
class X86Machine {
 public:
  using State = uint8_t;  // 0 is the start of an instruction

  // The state before each byte of some code.
  using Trace = std::array<State, 4096>;

  static const X86Machine& instance();

  // Moves `state` over `code`, which is no longer than `trace`. The rest of that gets zeros.
  void walk(std::span<const uint8_t> code, State& state, Trace& trace) const;
  // A bit for each of the 64 states from `first` that begins a field which may hold an address.
  [[nodiscard]] uint64_t operandsIn(const Trace& trace, size_t first) const;

  [[nodiscard]] State next(State state, uint8_t byte) const { return next_[byte][state % 128]; }
  // Of the byte that comes next.
  [[nodiscard]] Role role(State state) const { return roles_[state]; }
  // In an operand, the bytes up to the end of the instruction.
  [[nodiscard]] uint8_t remaining(State state) const { return remaining_[state]; }

 private:
  X86Machine();

  std::array<std::array<State, 128>, 256> next_{};  // by byte first, so that a step waits for one load only
  std::array<Role, 256> roles_{};
  std::array<uint8_t, 256> isOperand_{};
  std::array<uint8_t, 256> remaining_{};
};

}  // namespace berth::delta
