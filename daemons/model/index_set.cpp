#include "daemons/model/index_set.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <span>

namespace berth {
namespace {

// A number is in a set if an odd count of its bounds are at or below it.
IndexSet merge(const std::vector<uint32_t>& left, const std::vector<uint32_t>& right, bool (*keep)(bool, bool)) {
  IndexSet result;
  // Up to the other set's next bound, the result either follows this one or does not change.
  const auto pass = [&](std::span<const uint32_t> bounds, uint64_t limit, bool isFollowed) {
    const auto end = std::ranges::lower_bound(bounds, limit);
    result.bounds.insert(result.bounds.end(), bounds.begin(), isFollowed ? end : bounds.begin());
    return static_cast<size_t>(end - bounds.begin());
  };
  for (size_t l = 0, r = 0; l < left.size() || r < right.size();) {
    const uint64_t nextLeft = l < left.size() ? left[l] : UINT64_MAX;
    const uint64_t nextRight = r < right.size() ? right[r] : UINT64_MAX;
    const bool inLeft = l % 2 == 1;
    const bool inRight = r % 2 == 1;
    const bool isKept = keep(inLeft, inRight);
    if (nextLeft < nextRight) {
      l += pass(std::span(left).subspan(l), nextRight, keep(!inLeft, inRight) != isKept);
    } else if (nextRight < nextLeft) {
      r += pass(std::span(right).subspan(r), nextLeft, keep(inLeft, !inRight) != isKept);
    } else {
      l += pass(std::span(left).subspan(l), nextLeft + 1, keep(!inLeft, !inRight) != isKept);
      ++r;
    }
  }
  return result;
}

}  // namespace

IndexSet IndexSet::range(uint64_t first, uint64_t count) {
  return count == 0 ? IndexSet() : IndexSet{{static_cast<uint32_t>(first), static_cast<uint32_t>(first + count)}};
}

IndexSet IndexSet::of(std::vector<uint32_t> indexes) {
  std::ranges::sort(indexes);
  IndexSet result;
  for (const uint32_t index : indexes) {
    if (result.empty() || result.bounds.back() < index) {
      result.bounds.insert(result.bounds.end(), 2, index);
    }
    result.bounds.back() = index + 1;
  }
  return result;
}

bool IndexSet::isSound() const {
  return bounds.size() % 2 == 0 && std::ranges::adjacent_find(bounds, std::greater_equal()) == bounds.end();
}

uint64_t IndexSet::size() const {
  uint64_t count = 0;
  for (size_t i = 0; i < bounds.size(); i += 2) {
    count += bounds[i + 1] - bounds[i];
  }
  return count;
}

bool IndexSet::contains(uint64_t index) const {
  return (std::ranges::upper_bound(bounds, index) - bounds.begin()) % 2 == 1;
}

IndexSet IndexSet::lowest(uint64_t count) const {
  IndexSet result;
  for (size_t i = 0; i < bounds.size() && count > 0; i += 2) {
    const auto taken = static_cast<uint32_t>(std::min<uint64_t>(count, bounds[i + 1] - bounds[i]));
    result.bounds.insert(result.bounds.end(), {bounds[i], bounds[i] + taken});
    count -= taken;
  }
  return result;
}

std::vector<uint32_t> IndexSet::list() const {
  std::vector<uint32_t> indexes;
  for (size_t i = 0; i < bounds.size(); i += 2) {
    for (uint32_t index = bounds[i]; index < bounds[i + 1]; ++index) {
      indexes.push_back(index);
    }
  }
  return indexes;
}

std::string IndexSet::text() const {
  std::string result;
  for (size_t i = 0; i < bounds.size(); i += 2) {
    result += fmt::format("{}{}", i == 0 ? "" : ",", bounds[i]);
    result += bounds[i + 1] - 1 == bounds[i] ? "" : fmt::format("-{}", bounds[i + 1] - 1);
  }
  return result;
}

IndexSet IndexSet::operator|(const IndexSet& other) const {
  return merge(bounds, other.bounds, [](bool left, bool right) { return left || right; });
}

IndexSet IndexSet::operator&(const IndexSet& other) const {
  return merge(bounds, other.bounds, [](bool left, bool right) { return left && right; });
}

IndexSet IndexSet::operator-(const IndexSet& other) const {
  return merge(bounds, other.bounds, [](bool left, bool right) { return left && !right; });
}

}  // namespace berth
