#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

// In UTF-8. Text pasted from a web page has it in place of a space.
inline constexpr std::string_view kNoBreakSpace = "\u00a0";

// One line of a text file. Both views point into the file's text, so an edit can keep all that is around it.
struct Line {
  std::string_view text;
  std::string_view ending;  // LF, CRLF, CR, or empty on an unfinished last line
};

// Skips a UTF-8 byte order mark.
std::vector<Line> splitLines(std::string_view text);

// The text with LF endings, a final newline and no byte order mark.
std::string withUnixLines(std::string_view text);

// Refuses UTF-16 and binary data. `origin` names the file.
void requireText(std::string_view text, std::string_view origin);

// Leaves out empty pieces.
std::vector<std::string> split(std::string_view text, char separator);

// Keeps empty pieces, so there is always at least one.
std::vector<std::string> splitFields(std::string_view text, char separator);

// A word such as Key=Value, cut at its first =.
struct Assignment {
  std::string key;  // the whole word, if it has none
  std::string value;
  bool hasEquals = false;

  static Assignment of(std::string_view word);
  // Takes the + or - of Key+=Value and Key-=Value off the key, and returns it. Zero if there is neither.
  char takeChange();
};

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

// One indented line for each of the first few items, and a count of the rest.
std::string indentedList(const std::vector<std::string>& items);

std::string_view trim(std::string_view text);
std::string toLower(std::string_view text);
std::string toUpper(std::string_view text);
std::string replaceAll(std::string_view text, std::string_view from, std::string_view to);
std::string toHex(std::string_view bytes);
std::string fromHex(std::string_view hex);
bool isNumber(std::string_view text);

// Digits alone. Nothing for any other text, or for a number that does not fit.
std::optional<uint64_t> parseNumber(std::string_view text);

inline std::string orEmpty(const char* text) { return text != nullptr ? text : ""; }

// With % and two hexadecimal digits for each byte that is picked.
std::string escapeIf(std::string_view bytes, bool (*isPicked)(unsigned char));

// With control characters as %XX, for a terminal or a log.
std::string printable(std::string_view text);

// For the text of an HTML page, or an attribute in double quotes.
std::string asHtml(std::string_view text);

// A URL without its user, password and options.
std::string withoutPassword(std::string_view url);

// A time in UTC, through strftime.
std::string formatUtc(int64_t time, const char* format);

}  // namespace berth
