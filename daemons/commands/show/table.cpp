#include "daemons/commands/show/table.hpp"

#include <cstring>

namespace berth::commands {
namespace {

constexpr size_t kWidthLimit = 10'000;
constexpr size_t kLongWidth = 20;

// Takes [#][.][WIDTH] off the front.
void takeWidth(std::string_view& rest, Column& column) {
  for (const auto& [mark, flag] : {std::pair('#', &column.fitsLongest), std::pair('.', &column.isRightAligned)}) {
    *flag = rest.starts_with(mark);
    rest.remove_prefix(*flag ? 1 : 0);
  }
  rest.remove_prefix(rest.starts_with('-') ? 1 : 0);
  const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
  column.width = std::min<uint64_t>(parseNumber(digits).value_or(0), kWidthLimit);
  rest.remove_prefix(digits.size());
}

}  // namespace

void Column::append(std::string& line, std::string_view text) const {
  text = text.substr(0, width == 0 ? text.size() : width);
  const size_t padding = width == 0 ? 0 : width - text.size();
  const size_t start = line.size();
  line.resize(start + padding + text.size() + suffix.size(), ' ');
  // Another user's text must not reach the terminal as control characters.
  std::ranges::replace_copy_if(
      text, &line[start + (isRightAligned ? padding : 0)], [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  suffix.copy(&line[line.size() - suffix.size()], suffix.size());
}

Layout Layout::parseShort(std::string_view format) {
  Layout layout{std::string(format.substr(0, format.find('%')))};
  for (const std::string& part : split(format.substr(layout.prefix.size()), '%')) {
    Column& column = layout.columns.emplace_back();
    std::string_view rest = part;
    takeWidth(rest, column);
    if (rest.empty()) {
      throw UsageError("Invalid format specification: %{} has no letter", printable(part));
    }
    column.letter = rest[0];
    column.suffix = rest.substr(1);
  }
  return layout;
}

Layout Layout::parseLong(std::string_view format) {
  Layout layout;
  for (const std::string& part : split(format, ',')) {
    Column& column = layout.columns.emplace_back(Column{.name = part.substr(0, part.find(':')), .width = kLongWidth});
    if (column.name.size() < part.size()) {
      std::string_view rest = std::string_view(part).substr(column.name.size() + 1);
      takeWidth(rest, column);
      column.suffix = rest;
    }
  }
  return layout;
}

Layout Layout::parseSortKeys(std::string_view keys) {
  Layout layout;
  for (const std::string& key : split(keys, ',')) {
    std::string format = "%" + key;
    std::erase_if(format, [](char c) { return c == '+' || c == '-' || c == '#'; });
    for (const Column& column : parseShort(format).columns) {
      layout.columns.emplace_back(column).isReversed = key.starts_with('-');
    }
  }
  return layout;
}

void TableStyle::takeVariables(const Flags& all, std::string_view prefix) {
  applyVariables(all, userEnvironment(), prefix);
  layoutOfVariable = std::exchange(layout, std::nullopt);
}

Layout TableStyle::layoutOr(std::string_view usualFormat) const {
  return (layout || json.isWanted() ? layout : layoutOfVariable).value_or(Layout::parseShort(usualFormat));
}

bool isTextBefore(const std::string& left, const std::string& right) {
  return left != right && ::strverscmp(left.c_str(), right.c_str()) < 0;
}

void writeOut(std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) {
    throw systemError("write", "the output");
  }
  text.clear();
}

}  // namespace berth::commands
