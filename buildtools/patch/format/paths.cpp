#include "buildtools/patch/format/paths.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <climits>

#include "common/error.hpp"
#include "common/install_tree.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, word);
}

}  // namespace

bool isPlainPath(std::string_view path) {
  const std::vector<std::string> parts = split(path, '/');
  return !parts.empty() && path.size() < PATH_MAX && !path.contains('\0') && join(parts, "/") == path &&
         std::ranges::none_of(
             parts, [](const std::string& part) { return part == "." || part == ".." || part.size() > NAME_MAX; });
}

std::string tidyPath(std::string_view path) {
  std::vector<std::string> parts = split(path, '/');
  std::erase(parts, ".");
  return join(parts, "/");
}

bool isStatePath(std::string_view path) {
  const std::string lower = toLower(path);  // some file systems ignore case
  return isWithin(lower, kPatchStateFolder) || isWithin(lower, kPackagedPatchStateFolder) ||
         lower.contains(kMountStore);
}

bool isSitePath(std::string_view path) {
  const std::vector<std::string> parts = split(path, '/');
  const std::string_view name = nameOf(path);
  const auto isMarked = [&](std::initializer_list<std::string_view> marks) {  // also as x.log.1 or x.conf.bak
    const std::vector<std::string> pieces = split(name, '.');
    return pieces.size() > 1 &&
           std::any_of(pieces.begin() + 1, pieces.end(),
                       [&](const std::string& piece) { return isOneOf(piece, marks); }) &&
           !isOneOf(pieces.back(), {"bc", "h", "js", "pl", "pm", "py", "sh", "so"});
  };
  if (parts.empty()) {
    return false;
  }
  if (isOneOf(parts[0], {"conf", "config", "keys", "log", "logs", "run", "spool", "state", "tmp", "work"}) ||
      (parts.size() == 1 && isMarked({"conf"}))) {
    return true;
  }
  // Shipped data can hold examples of anything.
  const auto shipped =
      std::ranges::find_if(parts, [](const std::string& part) { return isOneOf(part, {"share", "include"}); });
  return std::any_of(parts.begin(), shipped,
                     [](const std::string& part) { return isOneOf(part, {"etc", "var", ".ssh", ".gnupg"}); }) ||
         (shipped == parts.end() && isMarked({"db", "key", "keytab", "log", "pid", "sqlite", "sqlite3"}));
}

bool matchesAny(const std::string& path, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return ::fnmatch(pattern.c_str(), path.c_str(), FNM_LEADING_DIR) == 0;
  });
}

std::string parentOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  return std::string(path.substr(0, slash == std::string_view::npos ? 0 : slash));
}

std::string_view nameOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string pathIn(std::string_view folder, std::string_view name) {
  return std::string(folder).append(folder.empty() ? "" : "/").append(name);
}

bool isWithin(std::string_view path, std::string_view folder) {
  return folder.empty() || (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}

std::string escape(std::string_view bytes) {
  return escapeIf(bytes, [](unsigned char byte) { return byte < ' ' || byte > '~' || byte == '%'; });
}

std::string unescape(std::string_view text) {
  std::string bytes;
  for (size_t mark = text.find('%'); mark != std::string_view::npos; mark = text.find('%')) {
    const std::string_view digits = text.substr(mark + 1, 2);
    if (digits.size() < 2 || digits.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
      throw Error("a % is not followed by two hexadecimal digits");
    }
    bytes.append(text.substr(0, mark)).append(fromHex(digits));
    text.remove_prefix(mark + 3);
  }
  return bytes.append(text);
}

}  // namespace berth::patch
