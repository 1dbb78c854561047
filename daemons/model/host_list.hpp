#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

constexpr size_t kHostLimit = 1'000'000;

// From "node[01-03,7],login" to each name, in the order written.
std::vector<std::string> expandHosts(std::string_view list, size_t limit = kHostLimit);

// The reverse. It keeps the order, so sort first for the shortest text.
std::string compressHosts(const std::vector<std::string>& names);

// With node2 before node10.
bool isNaturallyBefore(std::string_view left, std::string_view right);

// From {2, 2, 1} to "2(x2),1".
std::string compressCounts(const std::vector<uint64_t>& counts);
std::vector<uint64_t> expandCounts(std::string_view text);

}  // namespace berth
