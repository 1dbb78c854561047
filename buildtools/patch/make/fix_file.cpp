#include "buildtools/patch/make/fix_file.hpp"

#include <algorithm>
#include <cstring>

#include "buildtools/patch/format/paths.hpp"
#include "common/error.hpp"
#include "common/install_tree.hpp"
#include "common/text.hpp"
#include "common/toml_file.hpp"

namespace berth::patch {
namespace {

constexpr size_t kSizeLimit = size_t{256} << 10;

std::string text(const toml::node& node) {
  if (const auto* number = node.as_integer()) {
    return std::to_string(number->get());
  }
  if (!node.is_string()) {
    throw Error("expected text in quotes, or a whole number");
  }
  return node.as_string()->get();
}

std::vector<std::string> list(const toml::node& node) { return tomlList(node, text); }

// In the form of the paths that it is held against.
std::string pattern(const toml::node& node) {
  const std::string typed = text(node);
  std::string path = tidyPath(typed);
  if (typed.starts_with('/') || !isPlainPath(path)) {
    throw Error("write '{:.100}' as a path below the tree's top, with no / at its start and no ..", printable(typed));
  }
  return path;
}

// A table of keys and values, or a list of "Key=Value". A table within it is for the file that it is named after.
void addSettings(std::vector<Setting>& settings, const toml::node& node, const std::string& file) {
  if (!node.is_table()) {
    for (const std::string& line : list(node)) {
      const auto [key, value, hasEquals] = Assignment::of(line);
      if (!hasEquals) {
        throw Error("write '{:.100}' as Key=Value", printable(line));
      }
      settings.push_back({file, std::string(trim(key)), std::string(trim(value))});
    }
    return;
  }
  for (const auto& [key, value] : *node.as_table()) {
    if (!value.is_table() && !value.is_array()) {
      if (!value.is_string() && !value.is_integer()) {
        throw Error("put the value of {} in quotes", printable(key.str()));
      }
      settings.push_back({file, std::string(key.str()), text(value)});
    } else if (file.empty()) {
      addSettings(settings, value, std::string(key.str()));
    } else {
      throw Error(R"(put a file's name in quotes, as in [settings."conf/lsf.conf"])");
    }
  }
}

}  // namespace

FixFile FixFile::parse(std::string_view text, const std::string& origin) {
  FixFile file;
  Fix& fix = file.fix;
  std::string settingsFile(kTreeSettingsFile);
  const std::map<std::string, std::string*> texts = {
      {"build", &fix.build},      {"abstract", &fix.abstract}, {"description", &fix.description},
      {"product", &file.product}, {"version", &file.version},  {"settings-file", &settingsFile}};
  const std::map<std::string, std::vector<std::string>*> lists = {
      {"fixes", &fix.fixes}, {"requires", &fix.required}, {"supersedes", &fix.superseded}, {"restart", &fix.restart}};
  forEachTomlKey(text, origin, kSizeLimit, [&](const std::string& name, const toml::node& node) {
    if (texts.contains(name)) {
      *texts.at(name) = trim(patch::text(node));
    } else if (lists.contains(name)) {
      *lists.at(name) = list(node);
    } else if (name == "exclude" || name == "include") {
      (name == "exclude" ? file.exclude : file.include) = tomlList(node, pattern);
    } else if (name == "settings") {
      addSettings(fix.settings, node, "");
    } else {
      throw Error(
          "unknown key; the keys are build, fixes, abstract, description, requires, supersedes, restart, settings, "
          "settings-file, product, version, exclude and include");
    }
  });
  for (Setting& setting : fix.settings) {
    setting.file = setting.file.empty() ? settingsFile : setting.file;
  }
  try {
    fix.requireValid();
    // They go into package scriptlets, and CMake reads them from this file too.
    for (const std::string& id : fix.fixes) {
      const auto isPlain = [](unsigned char c) {
        return std::isalnum(c) != 0 || std::strchr("_.:/@+#-", c) != nullptr;
      };
      if (id.starts_with('#') || !std::ranges::all_of(id, isPlain)) {
        throw Error("the fix id '{}' has to be letters, digits and _ . : / @ + # -, with no # at its start", id);
      }
    }
  } catch (const Error& error) {
    throw Error("{}: {}", origin, error.what());
  }
  return file;
}

}  // namespace berth::patch
