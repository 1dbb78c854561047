#pragma once

#include <vector>

#include "buildtools/delta/bytes.hpp"

namespace berth::delta {

// Finds where a file holds a given window of bytes. Unlike a suffix array it can prefer places near a given one, which
// are the cheapest to name and the likeliest to go on matching.
class MatchIndex {
 public:
  // `window` is a multiple of 8. Only every `stride`th position is indexed.
  MatchIndex(View file, size_t window, size_t stride);

  // Up to `count` positions around `near` that probably hold the first bytes of `wanted`.
  [[nodiscard]] std::span<const uint32_t> find(View wanted, int64_t near, size_t count) const;

 private:
  [[nodiscard]] size_t bucketOf(View bytes, size_t position) const;

  size_t window_;
  int bits_;
  std::vector<uint32_t> starts_;     // of each bucket in positions_
  std::vector<uint32_t> positions_;  // ascending within a bucket
};

}  // namespace berth::delta
