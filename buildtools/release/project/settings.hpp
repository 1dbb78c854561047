#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth::release {

constexpr const char* kSettingsFile = "berth-build.toml";

struct Check {
  std::string name;
  std::vector<std::string> command;
};

// A project's optional berth-build.toml. docs/settings.md describes the keys.
struct Settings {
  std::optional<std::string> tagPattern;
  std::optional<std::string> newsPattern;
  std::optional<std::string> spec;
  std::vector<std::string> prepare;
  bool useCPack = true;
  std::vector<std::string> cmakeArguments;
  std::vector<std::string> rebuildMayChange;
  std::vector<Check> checks;
};

Settings parseSettings(std::string_view text);

}  // namespace berth::release
