#pragma once

#include <string_view>

namespace berth {

// The fewest letters to add, drop or change.
size_t editDistance(std::string_view from, std::string_view to);

}  // namespace berth
