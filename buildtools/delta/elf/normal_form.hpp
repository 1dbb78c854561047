#pragma once

#include <array>

#include "buildtools/delta/elf/layout.hpp"

// A program in *normal form* has the same size and headers, but little in it depends on where it lies: calls and data
// operands hold their targets' addresses, and what can be worked out from the rest is zero.
namespace berth::delta {

// The hashes that name a build: its id, its debug file's checksum, and the id of its shared debug file. They cannot be
// predicted, so they are zero in normal form and travel on their own.
using Stamps = std::array<std::string, 3>;
constexpr size_t kStampLimit = 64;

Stamps stampsOf(View file, const Layout& layout);

void normalize(Bytes file, const Layout& layout);

// The reverse, for any file that a linker makes. The maker checks that it holds.
void denormalize(Bytes file, const Layout& layout, const Stamps& stamps);

}  // namespace berth::delta
