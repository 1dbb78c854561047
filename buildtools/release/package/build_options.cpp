#include "buildtools/release/package/build_options.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "common/error.hpp"
#include "common/file.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

// rpm skips in silence whatever is no definition, so a mistake would go unnoticed.
void readMacros(BuildOptions& options, const std::string& path) {
  static const RE2 kDefinition(R"(%([A-Za-z_]\w*)(?:\([^)]*\))?\s+\S.*)", RE2::Latin1);
  static const RE2 kSwitch(R"(_with(out|)_(\w+))");
  const std::string text = readFile(path);
  requireText(text, path);
  options.rpmMacros = withUnixLines(text);
  options.rpmMacrosName = fs::path(path).filename();

  size_t number = 0;
  bool continued = false;
  ptrdiff_t depth = 0;
  for (const Line& raw : splitLines(text)) {
    ++number;
    const std::string_view line = trim(raw.text);
    if (!continued && (line.empty() || line.starts_with('#') || line.starts_with("%dnl"))) {
      continue;
    }
    std::string name;
    if (!continued && (!RE2::FullMatch(line, kDefinition, &name) || name == "define" || name == "global")) {
      throw Error("{}:{}: '{:.60}' defines no macro; write `%name value`, or start a comment with #", path, number,
                  line);
    }
    if (std::string out, option; RE2::FullMatch(name, kSwitch, &out, &option)) {
      options.switches[option] = out.empty();
    }
    depth = std::max<ptrdiff_t>(0, depth + std::ranges::count(line, '{') - std::ranges::count(line, '}'));
    continued = line.ends_with('\\') || depth > 0;
  }
}

}  // namespace

BuildOptions BuildOptions::read(const std::vector<std::string>& with, const std::vector<std::string>& without,
                                const std::optional<std::string>& macroFile) {
  BuildOptions options;
  if (macroFile) {
    readMacros(options, *macroFile);
  }
  const auto set = [&](const std::string& name, bool enabled) {
    if (!RE2::FullMatch(name, R"(\w[\w-]*)")) {
      throw Error("'{}' is not an option's name; use letters, digits and _, and put values in --rpmmacros", name);
    }
    options.switches[replaceAll(name, "-", "_")] = enabled;
  };
  for (const std::string& name : with) {
    const auto plain = [](const std::string& spelling) { return toLower(replaceAll(spelling, "-", "_")); };
    if (std::ranges::contains(without, plain(name), plain)) {
      throw Error("--with {0} and --without {0} contradict each other; give one", name);
    }
    set(name, true);
  }
  for (const std::string& name : without) {
    set(name, false);
  }
  return options;
}

}  // namespace berth::release
