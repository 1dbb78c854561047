// The encodings are those of the Intel SDM, volume 2, chapter 2 and appendix A.
#include "buildtools/delta/elf/x86.hpp"

#include <algorithm>
#include <string_view>
#include <vector>

namespace berth::delta {
namespace {

// What follows each opcode:
//   .  nothing          m  ModRM             1 2 3 8  so many bytes     z  2 or 4 bytes    v  2, 4 or 8 bytes
//   b  ModRM, 1 byte    Z  ModRM, z          t T      b or Z for TEST, else m
//   s  short jump       j  jump              c        call
//   p  a prefix         o  operand size      w        REX.W
//   e  the 0F map       x y  its 38 and 3A maps       V W E  VEX of 2 or 3 bytes, EVEX
constexpr std::string_view kOneByte =
    "mmmm1z..mmmm1z.e"
    "mmmm1z..mmmm1z.."
    "mmmm1zp.mmmm1zp."
    "mmmm1zp.mmmm1zp."
    "ppppppppwwwwwwww"
    "................"
    "..EmppopzZ1b...."
    "ssssssssssssssss"
    "bZ.bmmmmmmmmmmmm"
    "................"
    "8888....1z......"
    "11111111vvvvvvvv"
    "bb2.WVbZ3.2..1.."
    "mmmm....mmmmmmmm"
    "ssss1111cj.s...."
    "p.pp..tT......mm";
constexpr std::string_view kTwoByte =
    "mmmm.........m.b"
    "mmmmmmmmmmmmmmmm"
    "mmmm....mmmmmmmm"
    "........x.y....."
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "bbbbmmm.mmmmmmmm"
    "jjjjjjjjjjjjjjjj"
    "mmmmmmmmmmmmmmmm"
    "...mbm.....mbmmm"
    "mmmmmmmmmmbmmmmm"
    "mmbmbbbm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm";

enum class Expect : uint8_t { kOpcode, kMappedOpcode, kVexMap, kVexRest, kModRm, kTestModRm, kSib, kOperand };

struct Place {
  Expect expect = Expect::kOpcode;
  Role role = Role::kStart;
  int size = 0;       // the operand size after a prefix, the opcode map, or the bytes left of this operand or VEX
  int immediate = 0;  // bytes of it still to come; within VEX, the opcode map

  bool operator==(const Place&) const = default;
};

Place operand(int size, int immediate = 0) {
  if (size == 0) {
    return immediate == 0 ? Place() : operand(immediate);
  }
  return {Expect::kOperand, size >= 4 ? Role::kAbsolute : Role::kOperand, size, immediate};
}

Place afterOpcode(char form, int operandSize) {
  const int z = operandSize == 2 ? 2 : 4;
  switch (form) {
    case 'm':
      return {Expect::kModRm, Role::kModRm};
    case 'b':
      return {Expect::kModRm, Role::kModRm, 0, 1};
    case 'Z':
      return {Expect::kModRm, Role::kModRm, 0, z};
    case 't':
      return {Expect::kTestModRm, Role::kModRm, 0, 1};
    case 'T':
      return {Expect::kTestModRm, Role::kModRm, 0, z};
    case 'z':
      return operand(z);
    case 'v':
      return operand(operandSize == 8 ? 8 : z);
    case 's':
      return {Expect::kOperand, Role::kShortJump, 1};
    case 'j':
      return {Expect::kOperand, Role::kJump, 4};
    case 'c':
      return {Expect::kOperand, Role::kCall, 4};
    case 'p':
      return {Expect::kOpcode, Role::kOpcode, operandSize};
    case 'o':
      return {Expect::kOpcode, Role::kOpcode, 2};
    case 'w':
      return {Expect::kOpcode, Role::kOpcode, 8};
    case 'e':
      return {Expect::kMappedOpcode, Role::kOpcode, 1};
    case 'x':
      return {Expect::kMappedOpcode, Role::kOpcode, 2};
    case 'y':
      return {Expect::kMappedOpcode, Role::kOpcode, 3};
    case 'V':
      return {Expect::kVexRest, Role::kOpcode, 1, 1};
    case 'W':
      return {Expect::kVexMap, Role::kOpcode, 1};
    case 'E':
      return {Expect::kVexMap, Role::kOpcode, 2};
    case '.':
      return {};
    default:
      return operand(form - '0');
  }
}

Place afterModRm(uint8_t byte, int immediate) {
  const int mode = byte >> 6;
  const int displacement = mode == 2 ? 4 : mode % 3;
  if (mode != 3 && (byte & 7) == 4) {
    return {Expect::kSib, Role::kSib, displacement, immediate};
  }
  if (mode == 0 && (byte & 7) == 5) {
    return {Expect::kOperand, Role::kRipRelative, 4, immediate};
  }
  return operand(displacement, immediate);
}

Place after(const Place& place, uint8_t byte) {
  switch (place.expect) {
    case Expect::kOpcode:
      return afterOpcode(kOneByte[byte], place.size);
    case Expect::kMappedOpcode:
      if (place.size == 1) {
        return afterOpcode(kTwoByte[byte], 0);
      }
      return afterOpcode(place.size == 3 ? 'b' : 'm', 0);
    case Expect::kVexMap:
      return {Expect::kVexRest, Role::kOpcode, place.size, (byte & 7) > 3 ? 2 : byte & 3};
    case Expect::kVexRest:
      return place.size > 1 ? Place{Expect::kVexRest, Role::kOpcode, 1, place.immediate}
                            : Place{Expect::kMappedOpcode, Role::kOpcode, place.immediate};
    case Expect::kModRm:
      return afterModRm(byte, place.immediate);
    case Expect::kTestModRm:
      return afterModRm(byte, (byte & 0x30) == 0 ? place.immediate : 0);
    case Expect::kSib:
      return operand(place.size == 0 && (byte & 7) == 5 ? 4 : place.size, place.immediate);
    case Expect::kOperand:
      break;
  }
  return place.size > 1 ? Place{Expect::kOperand, Role::kOperand, place.size - 1, place.immediate}
                        : operand(place.immediate);
}

}  // namespace

// Numbers the places in the order in which they can be reached.
X86Machine::X86Machine() {
  std::vector<Place> places(1);
  for (size_t state = 0; state < places.size(); ++state) {
    const Place place = places[state];
    roles_.at(state) = place.role;
    isOperand_.at(state) = place.role >= Role::kShortJump ? 1 : 0;
    remaining_.at(state) = static_cast<uint8_t>(place.size + place.immediate);
    size_t next = 0;
    for (size_t byte = 0; byte < 256; ++byte) {
      const Place following = after(place, static_cast<uint8_t>(byte));
      if (following != places[next]) {
        next = static_cast<size_t>(std::ranges::find(places, following) - places.begin());
        places.resize(std::max(places.size(), next + 1), following);
      }
      next_.at(byte).at(state) = static_cast<State>(next);
    }
  }
}

// Each step waits for the one before, so several lanes of the code are walked at once. A lane starts from a guess, and
// is walked again from the true state up to where the two agree, which is within a few instructions.
void X86Machine::walk(std::span<const uint8_t> code, State& state, Trace& trace) const {
  constexpr size_t kLanes = 8;
  constexpr size_t kLaneSize = std::tuple_size_v<Trace> / kLanes;
  const bool isGuessed = code.size() == trace.size();
  std::array<State, kLanes> lanes{};
  if (isGuessed) {
    for (size_t step = 0; step < kLaneSize; ++step) {
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kLanes; ++lane) {
        const size_t at = (lane * kLaneSize) + step;
        trace[at] = lanes[lane];
        lanes[lane] = next(lanes[lane], code[at]);
      }
    }
  } else {
    trace.fill(0);
  }
  for (size_t at = 0; at < code.size();) {
    if (isGuessed && trace[at] == state) {
      state = lanes[at / kLaneSize];
      at += kLaneSize - (at % kLaneSize);
    } else {
      trace[at] = state;
      state = next(state, code[at++]);
    }
  }
}

uint64_t X86Machine::operandsIn(const Trace& trace, size_t first) const {
  const std::span<const State, 64> states = std::span(trace).subspan(first).first<64>();
  uint64_t mask = 0;
#pragma GCC unroll 64
  for (size_t i = states.size(); i > 0; --i) {
    mask = (2 * mask) + isOperand_[states[i - 1]];
  }
  return mask;
}

const X86Machine& X86Machine::instance() {
  static const X86Machine kMachine;
  return kMachine;
}

}  // namespace berth::delta
