#include "common/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <ctime>

#include "common/error.hpp"

namespace berth {

std::vector<Line> splitLines(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  while (text.starts_with(kByteOrderMark)) {  // some tools add one each time they save
    text.remove_prefix(kByteOrderMark.size());
  }
  std::vector<Line> lines;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const Line line{text.substr(0, end), text.substr(end, text.substr(end).starts_with("\r\n") ? 2 : 1)};
    lines.push_back(line);
    text.remove_prefix(end + line.ending.size());
  }
  return lines;
}

std::string withUnixLines(std::string_view text) {
  std::string result;
  for (const Line& line : splitLines(text)) {
    result.append(line.text).push_back('\n');
  }
  return result;
}

void requireText(std::string_view text, std::string_view origin) {
  if (text.contains('\0')) {
    throw Error("{} holds NUL bytes, as UTF-16 and binary files do; save it as UTF-8 text", origin);
  }
}

std::vector<std::string> splitFields(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

Assignment Assignment::of(std::string_view word) {
  const size_t equals = word.find('=');
  if (equals == std::string_view::npos) {
    return {std::string(word)};
  }
  return {std::string(word.substr(0, equals)), std::string(word.substr(equals + 1)), true};
}

char Assignment::takeChange() {
  const char change = key.ends_with('+') || key.ends_with('-') ? key.back() : '\0';
  key.resize(key.size() - (change == 0 ? 0 : 1));
  return change;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces = splitFields(text, separator);
  std::erase(pieces, "");
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < pieces.size(); ++i) {
    result.append(i == 0 ? "" : separator).append(pieces[i]);
  }
  return result;
}

std::string indentedList(const std::vector<std::string>& items) {
  const size_t shown = std::min<size_t>(items.size(), 20);
  std::string result;
  for (size_t i = 0; i < shown; ++i) {
    result += fmt::format("  {}\n", items[i]);
  }
  if (shown < items.size()) {
    result += fmt::format("  and {} more\n", items.size() - shown);
  }
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string toLower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return result;
}

std::string toUpper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  return result;
}

std::string replaceAll(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string toHex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string hex(2 * bytes.size(), '\0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    hex[2 * i] = kDigits[static_cast<unsigned char>(bytes[i]) / 16];
    hex[(2 * i) + 1] = kDigits[static_cast<unsigned char>(bytes[i]) % 16];
  }
  return hex;
}

std::string fromHex(std::string_view hex) {
  std::string bytes(hex.size() / 2, '\0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    unsigned value = 0;
    std::from_chars(&hex[2 * i], &hex[2 * i] + 2, value, 16);
    bytes[i] = static_cast<char>(value);
  }
  return bytes;
}

bool isNumber(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<uint64_t> parseNumber(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

std::string escapeIf(std::string_view bytes, bool (*isPicked)(unsigned char)) {
  std::string text;
  for (const char& byte : bytes) {
    if (isPicked(static_cast<unsigned char>(byte))) {
      text += "%" + toHex({&byte, 1});
    } else {
      text += byte;
    }
  }
  return text;
}

std::string printable(std::string_view text) {
  return escapeIf(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; });
}

// People leave /, ? and @ in passwords unescaped. So where both marks come, nothing between them can be shown.
std::string withoutPassword(std::string_view url) {
  const size_t start = std::min(url.find("://"), url.size() - std::min<size_t>(url.size(), 3)) + 3;
  const size_t end = std::min(url.find('?'), url.size());
  const size_t host = std::max(start, url.rfind('@') + 1);
  return std::string(url.substr(0, start)) + std::string(host < end ? url.substr(host, end - host) : "");
}

std::string asHtml(std::string_view text) {
  return replaceAll(replaceAll(replaceAll(replaceAll(printable(text), "&", "&amp;"), "<", "&lt;"), ">", "&gt;"), "\"",
                    "&quot;");
}

std::string formatUtc(int64_t time, const char* format) {
  std::tm parts{};
  std::array<char, 64> buffer{};
  if (::gmtime_r(&time, &parts) == nullptr) {
    throw Error("the time {} is out of range", time);
  }
  return {buffer.data(), std::strftime(buffer.data(), buffer.size(), format, &parts)};
}

}  // namespace berth
