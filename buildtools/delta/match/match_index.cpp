#include "buildtools/delta/match/match_index.hpp"

#include <algorithm>
#include <numeric>

namespace berth::delta {

MatchIndex::MatchIndex(View file, size_t window, size_t stride)
    : window_(window),
      bits_(std::max(std::bit_width(file.size() / stride) - 2, 4)),
      starts_(zeroed<std::vector<uint32_t>>((size_t{1} << bits_) + 2)) {
  const size_t count = file.size() < window ? 0 : ((file.size() - window) / stride) + 1;
  positions_ = zeroed<std::vector<uint32_t>>(count);
  // A counting sort. Filling moves each start up by one bucket, to where it belongs.
  for (size_t i = 0; i < count; ++i) {
    ++starts_[bucketOf(file, i * stride) + 2];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (size_t i = 0; i < count; ++i) {
    positions_[starts_[bucketOf(file, i * stride) + 1]++] = static_cast<uint32_t>(i * stride);
  }
}

size_t MatchIndex::bucketOf(View bytes, size_t position) const {
  uint64_t hash = 0;
  for (size_t i = 0; i < window_; i += 8) {
    hash = scramble(std::rotl(hash, 29) ^ load<uint64_t>(bytes, position + i));
  }
  return hash >> (64 - bits_);
}

std::span<const uint32_t> MatchIndex::find(View wanted, int64_t near, size_t count) const {
  if (wanted.size() < window_) {
    return {};
  }
  const size_t bucket = bucketOf(wanted, 0);
  const auto all = std::span(positions_).subspan(starts_[bucket], starts_[bucket + 1] - starts_[bucket]);
  if (all.size() <= count) {
    return all;
  }
  const auto middle = static_cast<size_t>(std::ranges::lower_bound(all, near) - all.begin());
  return all.subspan(std::min(middle - std::min(middle, count / 2), all.size() - count), count);
}

}  // namespace berth::delta
