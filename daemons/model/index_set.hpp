#pragma once

#include <cstdint>
#include <vector>

#include "daemons/model/encoding.hpp"

namespace berth {

// A set of small numbers, such as a node's CPUs or an array's tasks.
struct IndexSet {
  // Ascending pairs: the first of a run, and one past its last.
  std::vector<uint32_t> bounds;
  BERTH_FIELDS(bounds)

  static IndexSet range(uint64_t first, uint64_t count);
  static IndexSet of(std::vector<uint32_t> indexes);

  [[nodiscard]] bool isSound() const;
  [[nodiscard]] bool empty() const { return bounds.empty(); }
  [[nodiscard]] uint64_t size() const;
  [[nodiscard]] bool contains(uint64_t index) const;
  [[nodiscard]] IndexSet lowest(uint64_t count) const;
  [[nodiscard]] std::vector<uint32_t> list() const;
  // As in 0-3,8
  [[nodiscard]] std::string text() const;

  IndexSet operator|(const IndexSet& other) const;
  IndexSet operator&(const IndexSet& other) const;
  IndexSet operator-(const IndexSet& other) const;
  bool operator==(const IndexSet&) const = default;
};

}  // namespace berth
