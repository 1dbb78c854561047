#pragma once

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/config_options.hpp"

// What the tables of options are made of.
namespace berth::values {

template <auto Member, auto Parse, typename Target>
void set(Target& target, std::string_view value) {
  target.*Member = Parse(value);
}

inline std::string text(std::string_view value) { return std::string(value); }
inline Words words(std::string_view value) { return split(value, ','); }
inline Words wordsOrAll(std::string_view value) { return toUpper(value) == "ALL" ? Words() : words(value); }
// Where a plain number is seconds, and not minutes.
inline Seconds seconds(std::string_view value) { return isNumber(value) ? parseCount(value) : parseDuration(value); }

// The place of the word among the choices, as an enumeration.
template <typename Choice>
Choice choice(std::string_view value, const Words& choices) {
  return static_cast<Choice>(std::ranges::find(choices, oneOf(value, choices)) - choices.begin());
}

}  // namespace berth::values
