#pragma once

#include <optional>

#include "buildtools/delta/bytes.hpp"

// One changed line changes all the rest of a gzip file, so deltas are made between *opened* files: the gzip header, the
// size and header of each block, and then the text. Closing one repeats gzip's choices, with no help from a library.
namespace berth::delta {

constexpr size_t kOpenedLimit = size_t{4} << 20;

// Nothing for any other file, or if the text is over the limit.
std::optional<std::string> openGzip(View file);

// Gives back the file, if gzip or zlib made it at level 6 or 9. The maker checks that. Throws if it is far off.
std::string closeGzip(View opened);

}  // namespace berth::delta
