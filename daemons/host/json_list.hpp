#pragma once

#include "daemons/host/flags.hpp"

namespace berth {

// The names and texts of one thing's fields, in order.
using Facts = std::vector<std::pair<std::string_view, std::string>>;

// What every listing prints for --json: a list with an object on each line. Nothing is printed before the first object.
class JsonList {
 public:
  Flag flag() { return {"json", 0, "", "Print a JSON list of objects", setTo(isWanted_)}; }
  [[nodiscard]] bool isWanted() const { return isWanted_; }

  void add(const Facts& facts);
  // Closes the list, if one is wanted. Another can follow.
  void finish();

 private:
  bool isWanted_ = false;
  bool isOpen_ = false;
};

}  // namespace berth
