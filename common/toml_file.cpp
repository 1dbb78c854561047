#include "common/toml_file.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth {
namespace {

constexpr size_t kDotLimit = 200;  // in one line; the parser recurses for each part of a key

toml::table parse(std::string_view text, std::string_view origin, size_t sizeLimit) {
  if (text.size() > sizeLimit) {
    throw Error("{} is over its limit of {} KiB", origin, sizeLimit >> 10);
  }
  requireText(text, origin);
  for (const Line& line : splitLines(text)) {
    if (std::cmp_greater(std::ranges::count(line.text, '.'), kDotLimit)) {
      throw Error("{} has a line with more than {} dots; break it", origin, kDotLimit);
    }
  }
  try {
    return toml::parse(withUnixLines(text));
  } catch (const toml::parse_error& error) {
    throw Error("{}:{}: {}", origin, error.source().begin.line, error.description());
  }
}

}  // namespace

void forEachTomlKey(std::string_view text, std::string_view origin, size_t sizeLimit,
                    const std::function<void(const std::string&, const toml::node&)>& visit) {
  std::set<std::string> seen;
  for (const auto& [key, node] : parse(text, origin, sizeLimit)) {
    try {
      const std::string name = replaceAll(toLower(key.str()), "_", "-");
      if (!seen.insert(name).second) {
        throw Error("this key is given twice");
      }
      visit(name, node);
    } catch (const Error& error) {
      throw Error("{}:{}: {}: {}", origin, key.source().begin.line, printable(key.str()), error.what());
    }
  }
}

std::vector<std::string> tomlList(const toml::node& node, std::string (*textOf)(const toml::node&)) {
  if (!node.is_array()) {
    return {textOf(node)};
  }
  std::vector<std::string> items;
  std::ranges::transform(*node.as_array(), std::back_inserter(items), textOf);
  return items;
}

}  // namespace berth
