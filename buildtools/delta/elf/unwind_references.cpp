// Call frame instructions are in DWARF 5, section 6.4.2; the handler tables in the Itanium C++ ABI's LSDA.
#include "buildtools/delta/elf/references.hpp"
#include "buildtools/delta/elf/walks.hpp"

namespace berth::delta {
namespace {

// Gives zeros past the end.
struct Cursor {
  View file;
  size_t position;
  size_t end;

  uint8_t byte() { return position < end ? file[position++] : 0; }

  uint64_t leb128() {
    uint64_t value = 0;
    uint8_t last = 0x80;
    for (int shift = 0; shift < 35 && last >= 0x80; shift += 7) {
      last = byte();
      value |= uint64_t{last & 0x7FU} << shift;
    }
    return value;
  }
};

// The instructions step through the function.
void inInstructions(Cursor cursor, uint64_t address, const ReferenceVisitor& visit) {
  // How many LEB128 operands the opcodes from 0 have; x marks those that end the walk.
  constexpr std::string_view kOperands =
      "0x00021112002"
      "11x"
      "x22122";
  while (cursor.position < cursor.end) {
    const size_t position = cursor.position;
    const uint8_t opcode = cursor.byte();
    Reference step{position, Reference::kSixBits, address + (opcode & 0x3FU), address};
    if ((opcode == 2 || opcode == 3) && cursor.position + opcode - 1 <= cursor.end) {
      const uint64_t low = cursor.byte();
      step = {position + 1, static_cast<uint8_t>(opcode - 1), address + low + (opcode == 3 ? cursor.byte() * 256U : 0),
              address};
    } else if (opcode >> 6 != 1) {
      const char operands = opcode < kOperands.size() ? kOperands[opcode] : "x010"[opcode >> 6];
      if (operands == 'x') {
        return;
      }
      for (char i = '0'; i < operands; ++i) {
        cursor.leb128();
      }
      continue;
    }
    visit(step);
    address = step.target;
  }
}

// Each call site has a start, a length and a landing pad, counted from the function's start. Returns the table's size.
size_t inHandlers(Cursor cursor, uint64_t function, const ReferenceVisitor& visit) {
  constexpr uint8_t kOmitted = 0xFF;
  constexpr uint8_t kLeb128 = 1;
  if (cursor.byte() != kOmitted) {
    return 0;
  }
  if (cursor.byte() != kOmitted) {
    cursor.leb128();
  }
  if (cursor.byte() != kLeb128) {
    return 0;
  }
  const size_t size = std::min(cursor.leb128(), cursor.end - cursor.position);
  cursor.end = cursor.position + size;
  const auto field = [&](uint64_t base) {
    const size_t position = cursor.position;
    const uint64_t target = base + cursor.leb128();
    if (const size_t bytes = cursor.position - position; bytes == 1 || bytes == 2) {
      visit({position, bytes == 1 ? uint8_t{1} : Reference::kTwoSeptets, target, base});
    }
    return target;
  };
  while (cursor.position < cursor.end) {
    field(field(function));
    field(function);
    cursor.leb128();
  }
  return size;
}

}  // namespace

void findUnwindReferences(View file, const Layout& layout, const ReferenceVisitor& visit) {
  const Section* frames = layout.named(".eh_frame");
  if (frames == nullptr) {
    return;
  }
  size_t handlerBytes = 0;  // many frames could point to one table
  forEachFrame(file, *frames, [&](const Frame& frame) {
    const uint64_t function = relativeTarget(file, *frames, frame.function());
    visit({frame.function(), 4, function});
    visit({frame.functionSize(), 4, function + load<uint32_t>(file, frame.functionSize()) - 1, function});
    inInstructions({file, frame.handlers() + file[frame.extraSize()], frame.end}, function, visit);
    if (frame.hasHandlers(file)) {
      const uint64_t table = relativeTarget(file, *frames, frame.handlers());
      visit({frame.handlers(), 4, table});
      if (const Section* section = layout.holding(table, 1); section != nullptr && handlerBytes < file.size()) {
        handlerBytes +=
            inHandlers({file, section->offset + (table - section->address), section->end()}, function, visit);
      }
    }
  });
}

}  // namespace berth::delta
