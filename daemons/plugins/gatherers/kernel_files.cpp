#include "daemons/plugins/gatherers/kernel_files.hpp"

#include <charconv>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::plugins {

std::vector<fs::path> entriesOf(const fs::path& folder) {
  std::error_code problem;
  const fs::directory_iterator entries(folder, problem);
  if (problem && problem != std::errc::no_such_file_or_directory && problem != std::errc::not_a_directory) {
    throw systemError("list", folder.native(), problem.value());
  }
  return {begin(entries), end(entries)};
}

uint64_t readNumber(const fs::path& file) {
  const std::optional<uint64_t> number = parseNumber(trim(readFile(file)));
  if (!number) {
    throw Error("{} holds no number", file.native());
  }
  return *number;
}

uint64_t numberAt(std::string_view words, size_t place) {
  const auto* next = words.begin();
  for (size_t word = 0;; ++word) {
    while (next != words.end() && (*next == ' ' || *next == '\t')) {
      ++next;
    }
    if (word == place) {
      uint64_t number = 0;
      std::from_chars(next, words.end(), number);
      return number;
    }
    while (next != words.end() && *next != ' ' && *next != '\t') {
      ++next;
    }
  }
}

std::optional<std::string_view> lineAfter(std::string_view text, std::string_view word) {
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const std::string_view rest = text.substr(at + word.size());
    if ((at == 0 || text[at - 1] == '\n') && (rest.starts_with(' ') || rest.starts_with('\t'))) {
      return rest.substr(0, rest.find('\n'));
    }
  }
  return std::nullopt;
}

}  // namespace berth::plugins
