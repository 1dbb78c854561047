#pragma once

#include "buildtools/delta/elf/prediction.hpp"

namespace berth::delta {

struct AlignedForms {
  View old;
  View wanted;
  const Alignment& alignment;
};

// Finds where `map` is wrong, from what the copied references really became: variables with no bytes in the file,
// functions whose start changed, tables of like rows. A `rough` alignment is trusted only in code.
std::vector<Correction> findCorrections(const Program& old, const AlignedForms& forms, const AddressMap& map,
                                        bool rough);

}  // namespace berth::delta
