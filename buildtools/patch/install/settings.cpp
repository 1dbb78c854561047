#include "buildtools/patch/install/settings.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

std::optional<Line> lastLine(std::string_view text, const std::function<bool(std::string_view)>& matches) {
  const std::vector<Line> lines = splitLines(text);
  const auto found =
      std::ranges::find_if(lines.rbegin(), lines.rend(), [&](const Line& line) { return matches(line.text); });
  return found == lines.rend() ? std::nullopt : std::optional(*found);
}

// Up to a comment or the next Key=, outside quotes.
std::string_view valueAt(std::string_view rest) {
  bool isQuoted = false;
  size_t word = 0;
  for (size_t i = 0; i < rest.size(); ++i) {
    const char c = rest[i];
    if (!isQuoted && (c == '#' || (c == '=' && word > 0))) {
      return trim(rest.substr(0, c == '#' ? i : word));
    }
    isQuoted = isQuoted != (c == '"');
    word = !isQuoted && (c == ' ' || c == '\t') ? i : word;
    i += c == '\\' ? 1 : 0;
  }
  return trim(rest);
}

size_t offsetOf(const Line& line, const std::string& text) {
  return static_cast<size_t>(line.text.data() - text.data());
}

}  // namespace

std::optional<LineEdit> makeSetting(std::string& text, const Setting& setting) {
  LineEdit edit{setting.file, setting.key, setting.line()};
  const std::optional<Line> line = lastLine(text, [&](std::string_view candidate) {
    const auto [key, _, hasEquals] = Assignment::of(candidate);
    return hasEquals && toLower(trim(key)) == toLower(setting.key);
  });
  if (!line) {
    const std::vector<Line> lines = splitLines(text);
    const std::string newline(lines.empty() || lines.front().ending.empty() ? "\n" : lines.front().ending);
    text += (lines.empty() || !lines.back().ending.empty() ? "" : newline) + edit.line + newline;
    return edit;
  }
  // The line's spacing, comment and other settings stay.
  const std::string_view old = line->text;
  const size_t start = std::min(old.find_first_not_of(" \t", old.find('=') + 1), old.size());
  const std::string_view value = valueAt(old.substr(start));
  if (value.ends_with('\\')) {
    throw Error("{} in {} goes on over several lines; join them, or make the setting by hand", setting.key,
                setting.file);
  }
  if (value == setting.value) {
    return std::nullopt;
  }
  edit.replaced = old;
  edit.line =
      std::string(old).replace(start, value.size(), setting.value + (value.empty() && start < old.size() ? " " : ""));
  text.replace(offsetOf(*line, text), old.size(), edit.line);
  return edit;
}

bool undoSetting(std::string& text, const LineEdit& edit) {
  const std::optional<Line> line =
      lastLine(text, [&](std::string_view candidate) { return trim(candidate) == trim(edit.line); });
  if (line) {
    text.replace(offsetOf(*line, text), line->text.size() + (edit.replaced ? 0 : line->ending.size()),
                 edit.replaced.value_or(""));
  }
  return line.has_value();
}

}  // namespace berth::patch
