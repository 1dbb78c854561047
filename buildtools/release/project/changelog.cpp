#include "buildtools/release/project/changelog.hpp"

#include <re2/re2.h>

#include <ctime>

#include "buildtools/release/project/spec.hpp"
#include "common/error.hpp"

namespace berth::release {
namespace {

// Each bullet, paragraph or small heading, on one line.
std::vector<std::string> itemsOf(std::string_view section) {
  static const RE2 kStart(R"(\s*(--|[-*+o]|#+)\s+(\S.*))", RE2::Latin1);
  std::vector<std::string> items;
  bool isOpen = false;
  for (const Line& line : splitLines(section)) {
    std::string mark;
    std::string text(line.text);
    if (line.text.find_first_not_of(" \t=-~*") == std::string_view::npos) {
      isOpen = false;
      continue;
    }
    if (RE2::FullMatch(line.text, kStart, &mark, &text) || !isOpen) {
      items.emplace_back();
    }
    items.back() += (items.back().empty() ? "" : " ") + printable(replaceAll(trim(text), "\t", " "));
    isOpen = !mark.starts_with('#');
  }
  return items;
}

std::optional<int64_t> dateIn(std::string_view heading) {
  static const RE2 kDate(R"((\d{4})-(\d\d)-(\d\d))", RE2::Latin1);
  std::tm day{};
  if (!RE2::PartialMatch(heading, kDate, &day.tm_year, &day.tm_mon, &day.tm_mday)) {
    return std::nullopt;
  }
  day.tm_year -= 1900;
  day.tm_mon -= 1;
  return ::timegm(&day);
}

}  // namespace

Changelog::Changelog(const News& news, const Version& built, int64_t time) {
  const Version base = built.base();
  entries_.push_back({built, time, itemsOf(news.section(base).value_or(""))});
  hasSection_ = !items().empty();
  if (built.isSnapshot()) {
    entries_[0].items.insert(entries_[0].items.begin(), fmt::format("Snapshot of {}.", base.text()));
  } else if (!hasSection_) {
    entries_[0].items = {fmt::format("Release {}.", built.text())};
  }
  // Both formats want the times to fall.
  for (const News::Section& section : news.sections()) {
    const std::optional<int64_t> date = dateIn(section.heading);
    const std::vector<std::string> earlier = itemsOf(section.body);
    if (date && !earlier.empty() && section.version < base && section.version < entries_.back().version) {
      entries_.push_back({section.version, std::min(*date, entries_.back().time - 1), earlier});
    }
  }
}

std::string Changelog::rpmText(const std::string& author) const {
  std::vector<std::string> texts;
  for (const Entry& entry : entries_) {
    std::string& text = texts.emplace_back(
        fmt::format("* {} {} - {}\n", formatUtc(entry.time, "%a %b %d %Y"), author, entry.version.rpmVersion()));
    for (const std::string& item : entry.items) {
      text += wrapped(item, "- ", "\n");
    }
  }
  return asSpecText(join(texts, "\n"));
}

std::string Changelog::debText(const std::string& source, const std::string& epoch,
                               const std::string& maintainer) const {
  std::vector<std::string> texts;
  for (const Entry& entry : entries_) {
    std::string& text = texts.emplace_back(
        fmt::format("{} ({}{}) unstable; urgency=medium\n\n", source, epoch, entry.version.debVersion()));
    for (const std::string& item : entry.items) {
      text += wrapped(item, "  * ", "\n");
    }
    text += fmt::format("\n -- {}  {}\n", maintainer, formatUtc(entry.time, "%a, %d %b %Y %T +0000"));
  }
  return join(texts, "\n");
}

}  // namespace berth::release
