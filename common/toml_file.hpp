#pragma once

#include <toml++/toml.h>

#include <functional>

namespace berth {

// Hands over each top-level key, in lower case and with - for _. What `visit` throws gets the file, line and key.
void forEachTomlKey(std::string_view text, std::string_view origin, size_t sizeLimit,
                    const std::function<void(const std::string&, const toml::node&)>& visit);

// One item counts as a list of one.
std::vector<std::string> tomlList(const toml::node& node, std::string (*textOf)(const toml::node&));

}  // namespace berth
