#pragma once

#include <functional>

#include "buildtools/delta/bytes.hpp"

namespace berth::delta {

// A literal byte has length 1 and distance 0.
struct Token {
  size_t position = 0;
  size_t length = 1;
  size_t distance = 0;
};

// Splits `text` into the literals and repeats that gzip and zlib choose at level 9 if `isBest`, and else at level 6.
void forEachToken(View text, bool isBest, const std::function<void(const Token&)>& visit);

}  // namespace berth::delta
