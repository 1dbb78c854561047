#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Binary deltas: bytes in, bytes out. docs/deltas.md describes the method and the format.
namespace berth::delta {

// Of the old file and of the new.
constexpr size_t kSizeLimit = (size_t{1} << 31) - 1;

// The delta has been applied once, and gave `wanted`.
std::string makeDelta(std::string_view old, std::string_view wanted);

// A delta against an empty old file, made quickly.
std::string packWhole(std::string_view wanted);

// Refuses a damaged delta, one for another old file, and one whose result would be over `sizeLimit`.
std::string applyDelta(std::string_view old, std::string_view delta, size_t sizeLimit = kSizeLimit);

}  // namespace berth::delta
