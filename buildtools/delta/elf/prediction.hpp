#pragma once

#include "buildtools/delta/elf/address_map.hpp"

namespace berth::delta {

struct Program {
  View file;
  Layout layout;

  [[nodiscard]] std::string normalForm() const;
};

// Turns the old program's normal form into a prediction of the new one's: each reference gets the value that it would
// have if its target had moved as the map says.
void retarget(Bytes normalForm, const Program& old, const AddressMap& map);

// The maker's side: an alignment of the two normal forms, and the moves that make the prediction best.
std::pair<Alignment, Moves> alignPrograms(const Program& old, const Program& wanted, View wantedNormalForm);

}  // namespace berth::delta
