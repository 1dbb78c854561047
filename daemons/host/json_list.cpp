#include "daemons/host/json_list.hpp"

#include <nlohmann/json.hpp>

namespace berth {

void JsonList::add(const Facts& facts) {
  auto object = nlohmann::ordered_json::object();
  for (const auto& [name, text] : facts) {
    object[name] = text;
  }
  // Names and paths can be any bytes. In ASCII, none of another user's text reaches the terminal as a control
  // character.
  fmt::print("{}\n{}", std::exchange(isOpen_, true) ? "," : "[",
             object.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace));
}

void JsonList::finish() {
  if (isWanted_) {
    fmt::print("{}]\n", std::exchange(isOpen_, false) ? "\n" : "[");
  }
}

}  // namespace berth
