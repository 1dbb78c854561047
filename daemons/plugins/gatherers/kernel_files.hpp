#pragma once

#include <optional>

#include "common/file.hpp"

namespace berth::plugins {

// None if the folder is not there.
std::vector<fs::path> entriesOf(const fs::path& folder);

// Throws unless the file holds just one.
uint64_t readNumber(const fs::path& file);

// The word at that place, from 0, as a number. Zero if it is none.
uint64_t numberAt(std::string_view words, size_t place);

// The rest of the line that starts with the word.
std::optional<std::string_view> lineAfter(std::string_view text, std::string_view word);

}  // namespace berth::plugins
