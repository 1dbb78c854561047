#pragma once

#include <fmt/core.h>

#include <filesystem>

namespace berth::log {

enum class Level : uint8_t { kInfo, kWarning };

// From now on lines go to this file, which rotates. Warnings go to standard error too.
void open(const std::filesystem::path& file, size_t size);
void write(Level level, std::string_view text);

template <typename... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

template <typename... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace berth::log
