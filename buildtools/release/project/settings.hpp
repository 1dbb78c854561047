#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth::release {

constexpr const char* kSettingsFile = "berth-build.toml";

struct Check {
  enum class Kind : uint8_t { kCommand, kPublishedFixes, kApiNumbers };

  std::string name;
  std::string about;
  Kind kind = Kind::kCommand;
  std::vector<std::string> command;
  std::vector<std::string> interface;  // shell patterns for the files that the API numbers stand for
  std::string matching;                // a regular expression for the parts of them that count
};

// A project's optional berth-build.toml. docs/settings.md describes the keys.
struct Settings {
  std::optional<std::string> tagPattern;
  std::optional<std::string> newsPattern;
  std::optional<std::string> spec;
  std::optional<std::string> site;
  std::vector<std::string> prepare;
  std::vector<std::string> packageTest;
  bool useCPack = true;
  std::vector<std::string> cmakeArguments;
  std::vector<std::string> rebuildMayChange;
  std::vector<Check> checks;
};

Settings parseSettings(std::string_view text);

}  // namespace berth::release
