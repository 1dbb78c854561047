#pragma once

#include "buildtools/delta/coding/coder.hpp"
#include "buildtools/delta/elf/address_map.hpp"
#include "buildtools/delta/elf/normal_form.hpp"

// Each writes its last argument or, with a reading coder, fills it in and checks it.
namespace berth::delta {

void codeSize(Coder& coder, size_t oldSize, size_t limit, size_t& newSize);

void codeAlignment(Coder& coder, size_t oldSize, size_t newSize, Alignment& alignment);

void codeStamps(Coder& coder, const Stamps& old, Stamps& stamps);

void codeMoves(Coder& coder, const Layout& old, const Alignment& alignment, Moves& moves);

}  // namespace berth::delta
