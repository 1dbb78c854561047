#include "buildtools/release/project/series.hpp"

#include <re2/re2.h>

#include "common/error.hpp"
#include "common/sha256.hpp"
#include "common/text.hpp"

namespace berth::release {

Series Series::read(const FileReader& readFile) {
  constexpr size_t kPatchLimit = 1000;
  static const RE2 kComment(R"((^|\s)#.*)", RE2::Latin1);
  static const RE2 kEntry(R"(((?:\w[\w.+-]*/)*\w[\w.+-]*)(?:\s+(-p\d))?)", RE2::Latin1);
  static const RE2 kBinary(R"((?m)^Binary files .* differ)", RE2::Latin1);
  const std::string path = std::string(kSourcePatchFolder) + "series";
  const std::string text = readFile(path).value_or("");
  requireText(text, path);

  Series series;
  Sha256 hash;
  size_t number = 0;
  for (const Line& raw : splitLines(text)) {
    ++number;
    std::string line(raw.text);
    RE2::Replace(&line, kComment, "");
    if (trim(line).empty()) {
      continue;
    }
    Patch patch;
    if (!RE2::FullMatch(trim(line), kEntry, &patch.name, &patch.level)) {
      throw Error("{}:{}: write a patch's name, of letters, digits and _ . + - /, and perhaps -pN, not '{:.80}'", path,
                  number, printable(line));
    }
    if (series.patches.size() == kPatchLimit) {
      throw Error("{} is over the limit of {} patches; merge some", path, kPatchLimit);
    }
    const std::optional<std::string> content = readFile(kSourcePatchFolder + patch.name);
    if (!content) {
      throw Error("{}:{}: {} is not beside it; add and commit the file, or remove the line", path, number, patch.name);
    }
    if (content->find_first_not_of(" \t\r\n") == std::string::npos || RE2::PartialMatch(*content, kBinary)) {
      throw Error("{}{} is empty, or changes a binary file, which patch cannot do; make it anew", kSourcePatchFolder,
                  patch.name);
    }
    for (const Line& part : splitLines(*content)) {
      hash.add(part.text);
    }
    series.patches.push_back({patch.name, patch.level.empty() ? "-p1" : patch.level});
  }
  // The count comes first, so that one more patch is an upgrade.
  if (!series.patches.empty()) {
    series.mark = fmt::format(".site{}.p{:.8}", series.patches.size(), hash.finish());
  }
  return series;
}

}  // namespace berth::release
