#pragma once

#include <nlohmann/json.hpp>

namespace berth {

// On one line. Names and paths can be any bytes; in ASCII, none of another user's text reaches the terminal as a
// control character.
inline std::string jsonText(const nlohmann::ordered_json& value) {
  return value.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

}  // namespace berth
