#pragma once

#include <functional>
#include <optional>
#include <string>

namespace berth::release {

// Gives a project's file, by its path from the top, or nothing if there is none.
using FileReader = std::function<std::optional<std::string>(const std::string& path)>;

}  // namespace berth::release
