#include "common/spelling.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace berth {

size_t editDistance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::ranges::iota(row, 0U);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < to.size(); ++i) {
      diagonal =
          std::exchange(row[i + 1], std::min({row[i] + 1, row[i + 1] + 1, diagonal + (letter == to[i] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace berth
