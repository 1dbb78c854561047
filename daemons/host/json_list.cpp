#include "daemons/host/json_list.hpp"

#include "daemons/host/json_text.hpp"

namespace berth {

void JsonList::add(const Facts& facts) {
  auto object = nlohmann::ordered_json::object();
  for (const auto& [name, text] : facts) {
    object[name] = text;
  }
  fmt::print("{}\n{}", std::exchange(isOpen_, true) ? "," : "[", jsonText(object));
}

void JsonList::finish() {
  if (isWanted_) {
    fmt::print("{}]\n", std::exchange(isOpen_, false) ? "\n" : "[");
  }
}

}  // namespace berth
