#include "buildtools/delta/elf/prediction.hpp"

#include <algorithm>

#include "buildtools/delta/elf/corrections.hpp"
#include "buildtools/delta/elf/normal_form.hpp"
#include "buildtools/delta/elf/references.hpp"

namespace berth::delta {
namespace {

void addToField(Bytes file, const Reference& field, uint64_t amount) {
  const size_t at = field.position;
  switch (field.width) {
    case Reference::kSixBits:
      file[at] = static_cast<uint8_t>((file[at] & 0xC0U) | ((file[at] + amount) & 0x3F));
      break;
    case Reference::kTwoSeptets: {
      const uint64_t value = (file[at] & 0x7FU) + (uint64_t{file[at + 1]} << 7) + amount;
      file[at] = static_cast<uint8_t>(value | 0x80);
      file[at + 1] = static_cast<uint8_t>((value >> 7) & 0x7F);
      break;
    }
    case 1:
      addTo<uint8_t>(file, at, amount);
      break;
    case 2:
      addTo<uint16_t>(file, at, amount);
      break;
    case 4:
      addTo<uint32_t>(file, at, amount);
      break;
    default:
      addTo<uint64_t>(file, at, amount);
  }
}

std::string withoutAddresses(View whole, const Program& program) {
  std::string normalForm = copyOf(textOf(whole));
  findReferences(program.file, program.layout, [&](const Reference& reference) {
    if (reference.width >= 4) {
      std::ranges::fill(bytesOf(normalForm).subspan(reference.position, reference.width), 0);
    }
  });
  return normalForm;
}

}  // namespace

std::string Program::normalForm() const {
  std::string bytes = copyOf(textOf(file));
  normalize(bytesOf(bytes), layout);
  return bytes;
}

void retarget(Bytes normalForm, const Program& old, const AddressMap& map) {
  findReferences(old.file, old.layout, [&](const Reference& reference) {
    const int64_t change =
        map.shiftAt(reference.target) - (reference.base == Reference::kNoBase ? 0 : map.shiftAt(reference.base));
    if (change != 0) {
      addToField(normalForm, reference,
                 static_cast<uint64_t>(reference.scale == 1 ? change : change / reference.scale));
    }
  });
}

// The first round matches the programs with their addresses blanked. Each later one matches the prediction from the
// round before, which tells apart the functions and table rows that differ only in where they point.
std::pair<Alignment, Moves> alignPrograms(const Program& old, const Program& wanted, View wantedNormalForm) {
  Moves moves;
  for (size_t i = 0; i < old.layout.loads.size(); ++i) {
    const Elf64_Phdr& before = old.layout.loads[i];
    const Elf64_Phdr& after = wanted.layout.loads[std::min(i, wanted.layout.loads.size() - 1)];
    moves.segmentShifts.push_back(
        static_cast<int64_t>((after.p_vaddr - after.p_offset) - (before.p_vaddr - before.p_offset)));
  }
  const std::string oldNormalForm = old.normalForm();
  if (std::ranges::equal(viewOf(oldNormalForm), wantedNormalForm)) {
    return {align(viewOf(oldNormalForm), wantedNormalForm), moves};
  }

  Alignment alignment =
      align(viewOf(withoutAddresses(viewOf(oldNormalForm), old)), viewOf(withoutAddresses(wantedNormalForm, wanted)));
  for (int round = 0;; ++round) {
    moves.corrections.clear();
    moves.corrections = findCorrections(old, {viewOf(oldNormalForm), wantedNormalForm, alignment},
                                        AddressMap(old.layout, alignment, moves), round == 0);
    // Programs with little in common gain little from more rounds, and take long over each.
    const size_t unmatched = countLiterals(alignment, wantedNormalForm.size());
    if (round == 2 || (round == 1 && unmatched > (wantedNormalForm.size() / 16) + (1 << 18))) {
      return {alignment, moves};
    }
    std::string predicted = copyOf(oldNormalForm);
    retarget(bytesOf(predicted), old, AddressMap(old.layout, alignment, moves));
    alignment = align(viewOf(predicted), wantedNormalForm);
  }
}

}  // namespace berth::delta
