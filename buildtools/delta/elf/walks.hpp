#pragma once

#include "buildtools/delta/elf/layout.hpp"
#include "buildtools/delta/elf/x86.hpp"

// Walks over a section's records. None depends on the addresses in them, so each also works on a file in normal form.
namespace berth::delta {

// Calls visit(position, record).
template <typename Record, typename Visit>
void forEachRecord(View file, const Section& section, Visit visit) {
  for (size_t position = section.offset; position + sizeof(Record) <= section.end(); position += sizeof(Record)) {
    visit(position, load<Record>(file, position));
  }
}

// Calls visit(role, position, end of the instruction) for each operand that may hold an address.
template <typename Visit>
void forEachOperand(View file, const Section& code, Visit visit) {
  const X86Machine& machine = X86Machine::instance();
  X86Machine::State state = 0;
  X86Machine::Trace trace;
  for (size_t start = code.offset; start < code.end(); start += trace.size()) {
    const size_t size = std::min(trace.size(), code.end() - start);
    machine.walk(file.subspan(start, size), state, trace);
    // By masks, because a branch on each byte would be mispredicted at every operand.
    for (size_t group = 0; group < size; group += 64) {
      for (uint64_t mask = machine.operandsIn(trace, group); mask != 0; mask &= mask - 1) {
        const size_t at = group + static_cast<size_t>(std::countr_zero(mask));
        const size_t end = start + at + machine.remaining(trace[at]);
        if (end <= code.end()) {
          visit(machine.role(trace[at]), start + at, end);
        }
      }
    }
  }
}

// A function's entry in .eh_frame, with the four-byte relative pointers that x86-64 compilers use. Each member is the
// position of a field.
struct Frame {
  size_t start;
  size_t end;

  [[nodiscard]] size_t parent() const { return start + 4; }
  [[nodiscard]] size_t function() const { return start + 8; }
  [[nodiscard]] size_t functionSize() const { return start + 12; }
  [[nodiscard]] size_t extraSize() const { return start + 16; }
  [[nodiscard]] size_t handlers() const { return start + 17; }
  [[nodiscard]] bool hasHandlers(View file) const { return file[extraSize()] == 4 && handlers() + 4 <= end; }
};

template <typename Visit>
void forEachFrame(View file, const Section& frames, Visit visit) {
  for (size_t start = frames.offset; start + 8 <= frames.end();) {
    const Frame frame{start, start + 4 + load<uint32_t>(file, start)};
    if (frame.end > frames.end()) {
      return;
    }
    if (frame.end > frame.extraSize() && load<uint32_t>(file, frame.parent()) != 0) {
      visit(frame);
    }
    start = frame.end;
  }
}

// Where the four-byte offset at `position` points, counted from itself.
inline uint64_t relativeTarget(View file, const Section& section, size_t position) {
  return section.addressOf(position) + static_cast<uint64_t>(load<int32_t>(file, position));
}

// The classic procedure linkage table is so regular that it needs no references.
inline bool isLinkageTable(const Section& section) { return section.isCode() && section.name == ".plt"; }

}  // namespace berth::delta
