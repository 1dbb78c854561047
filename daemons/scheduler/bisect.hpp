#pragma once

#include <cstdint>

namespace berth::sched {

// The highest number from `low` to `high` that fits, given that `low` does.
template <typename Fits>
uint64_t highest(uint64_t low, uint64_t high, Fits fits) {
  while (low < high) {
    const uint64_t middle = high - ((high - low) / 2);
    if (fits(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

}  // namespace berth::sched
