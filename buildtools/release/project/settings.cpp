#include "buildtools/release/project/settings.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>

#include "buildtools/release/project/name_pattern.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "common/toml_file.hpp"

namespace berth::release {
namespace {

constexpr size_t kSizeLimit = size_t{16} << 10;

std::string text(const toml::node& node) {
  const std::optional<std::string> value = node.value_exact<std::string>();
  if (!value || value->empty()) {
    throw Error("expected text in quotes");
  }
  return *value;
}

std::vector<std::string> list(const toml::node& node) { return tomlList(node, text); }

std::vector<std::string> command(const toml::node& node) {
  std::vector<std::string> arguments = list(node);
  if (arguments.empty() || (node.is_string() && arguments[0].contains(' '))) {
    throw Error(R"(no shell runs a command; list its words, as in ["autoreconf", "-i"])");
  }
  return arguments;
}

std::string pathInProject(const toml::node& node) {
  std::vector<std::string> parts = split(text(node), '/');
  std::erase(parts, ".");
  if (text(node).starts_with('/') || parts.empty() || std::ranges::contains(parts, "..")) {
    throw Error("expected a path inside the project, from its top folder");
  }
  return join(parts, "/");
}

Check::Kind kindNamed(std::string_view builtIn) {
  if (builtIn == "published-fixes") {
    return Check::Kind::kPublishedFixes;
  }
  return builtIn == "api-numbers" ? Check::Kind::kApiNumbers : Check::Kind::kCommand;
}

Check check(const toml::table& table) {
  Check result;
  std::string builtIn;
  for (const auto& [key, value] : table) {
    if (key == "name") {
      result.name = text(value);
    } else if (key == "about") {
      result.about = text(value);
    } else if (key == "run") {
      result.command = command(value);
    } else if (key == "built-in") {
      builtIn = text(value);
    } else if (key == "files") {
      result.interface = list(value);
    } else if (key == "matching") {
      result.matching = text(value);
    } else {
      throw Error(
          "the check on line {} has the unknown key '{}'; the keys are name, about, run, built-in, files and matching",
          table.source().begin.line, printable(key.str()));
    }
  }
  result.kind = kindNamed(builtIn);
  const bool doesOneThing = result.command.empty() ? result.kind != Check::Kind::kCommand : builtIn.empty();
  const bool needsFiles = result.kind == Check::Kind::kApiNumbers;
  if (needsFiles && result.interface.empty()) {
    throw Error(R"(the check on line {} needs the interface's files, as in files = ["include/*.h"])",
                table.source().begin.line);
  }
  if (result.name.empty() || !doesOneThing || needsFiles == result.interface.empty()) {
    throw Error(
        R"(the check on line {} needs a name, and one of: run; built-in = "published-fixes"; built-in = "api-numbers" with files)",
        table.source().begin.line);
  }
  return result;
}

std::vector<Check> checks(const toml::node& node) {
  if (!node.is_array_of_tables()) {
    throw Error("start each check with a [[check]] line");
  }
  std::vector<Check> result;
  for (const toml::node& item : *node.as_array()) {
    result.push_back(check(*item.as_table()));
  }
  return result;
}

void setKey(Settings& settings, std::string_view key, const toml::node& node) {
  const std::map<std::string, std::function<void()>, std::less<>> setters = {
      {"tag",
       [&] {
         settings.tagPattern = text(node);
         TagReader(text(node), "name");  // NOLINT(bugprone-unused-raii): made to check the pattern
       }},
      {"news",
       [&] {
         settings.newsPattern = pathInProject(node);
         expandPattern(text(node), "name", {"1.0"});
       }},
      {"spec", [&] { settings.spec = pathInProject(node); }},
      {"prepare", [&] { settings.prepare = command(node); }},
      {"package-test", [&] { settings.packageTest = command(node); }},
      {"site", [&] { settings.site = text(node); }},
      {"cpack",
       [&] {
         if (!node.is_boolean()) {
           throw Error("expected true or false");
         }
         settings.useCPack = node.as_boolean()->get();
       }},
      {"cmake-arguments", [&] { settings.cmakeArguments = list(node); }},
      {"rebuild-may-change", [&] { settings.rebuildMayChange = list(node); }},
      {"check", [&] { settings.checks = checks(node); }},
  };
  const auto setter = setters.find(key);
  if (setter == setters.end()) {
    throw Error("unknown key; the keys are {}", join(std::ranges::to<std::vector>(std::views::keys(setters)), ", "));
  }
  setter->second();
}

}  // namespace

Settings parseSettings(std::string_view text) {
  Settings settings;
  forEachTomlKey(text, kSettingsFile, kSizeLimit,
                 [&](const std::string& key, const toml::node& node) { setKey(settings, key, node); });
  return settings;
}

}  // namespace berth::release
