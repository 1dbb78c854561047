#include "daemons/model/config_syntax.hpp"

#include <algorithm>
#include <filesystem>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth {
namespace {

constexpr int kIncludeLimit = 1000;
constexpr int kDepthLimit = 10;
constexpr std::string_view kSpace = " \t";

std::string_view skipSpace(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kSpace), text.size()));
}

}  // namespace

std::vector<std::pair<std::string, std::string>> splitPairs(std::string_view line) {
  std::vector<std::pair<std::string, std::string>> pairs;
  while (!(line = skipSpace(line)).empty()) {
    const std::string_view key = line.substr(0, line.find_first_of("= \t"));
    line = skipSpace(line.substr(key.size()));
    if (!line.starts_with('=')) {
      throw Error("'{:.80}' is not Key=Value; put a value with spaces in quotes", printable(key));
    }
    line.remove_prefix(1);
    // After "Key= ", a word with = in it is the next key.
    const std::string_view next = skipSpace(line);
    line = !next.substr(0, next.find_first_of(kSpace)).contains('=') ? next : line;
    const bool isQuoted = line.starts_with('"');
    const size_t end = isQuoted ? line.find('"', 1) : std::min(line.find_first_of(kSpace), line.size());
    if (end == std::string_view::npos) {
      throw Error("the quote after {:.80} is not closed", printable(key));
    }
    pairs.emplace_back(key, isQuoted ? line.substr(1, end - 1) : line.substr(0, end));
    line.remove_prefix(end + (isQuoted ? 1 : 0));
  }
  return pairs;
}

std::string withoutComment(std::string_view line) {
  size_t mark = line.find('#');
  while (mark != std::string_view::npos && mark > 0 && line[mark - 1] == '\\') {
    mark = line.find('#', mark + 1);
  }
  return replaceAll(trim(line.substr(0, mark)), "\\#", "#");
}

std::vector<ConfigLine> configLinesOf(const Source& file) {
  requireText(file.text, file.path);
  std::vector<ConfigLine> joined;
  std::string text;
  size_t number = 0;
  std::vector<Line> lines = splitLines(file.text);
  lines.emplace_back();  // ends a last line that was to go on
  for (const Line& line : lines) {
    ++number;
    text += withoutComment(line.text);
    if (text.ends_with('\\')) {
      text.pop_back();
    } else if (!text.empty()) {
      joined.push_back({fmt::format("{}:{}", file.path, number), std::exchange(text, "")});
    }
  }
  return joined;
}

std::optional<Source> Includes::follow(std::string_view line, const std::string& origin, int depth) {
  const std::string_view word = line.substr(0, line.find_first_of(kSpace));
  if (toLower(word) != "include") {
    return std::nullopt;
  }
  if (read_ == nullptr || depth == kDepthLimit || ++count_ > kIncludeLimit) {
    throw Error("Include is over its limit of {} files, {} deep", kIncludeLimit, kDepthLimit);
  }
  const std::string path = std::filesystem::path(origin).parent_path() / trim(line.substr(word.size()));
  return Source{path, read_(path)};
}

}  // namespace berth
