#include "buildtools/release/project/news.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "common/error.hpp"

namespace berth::release {
namespace {

constexpr size_t kWidth = 79;

bool isRule(std::string_view line) {
  line = trim(line);
  return line.size() >= 3 && line.find_first_not_of("=-~*") == std::string_view::npos;
}

// 2.6.7, 2.7.0pre5 or 2.6.7-2.
std::string labelFor(const Version& version) {
  if (const std::optional<PreRelease> pre = version.preRelease()) {
    return version.number + pre->stage + pre->number + pre->rest;
  }
  return version.release == "1" ? version.number : version.text();
}

}  // namespace

std::string wrapped(const std::string& entry, const std::string& bullet, std::string_view newline) {
  std::string result;
  std::string line = bullet;
  for (const std::string& word : split(entry, ' ')) {
    if (line.size() > bullet.size() && line.size() + 1 + word.size() > kWidth) {
      result.append(line).append(newline);
      line.assign(bullet.size(), ' ');
    }
    line.append(line.size() > bullet.size() ? " " : "").append(word);
  }
  return result.append(line).append(newline);
}

News::News(std::string_view text, std::string projectName, std::string_view origin)
    : text_(text), projectName_(std::move(projectName)), lines_(splitLines(text)) {
  requireText(text, origin);
  // Groups: the label, then its number and its release.
  const std::string label =
      R"(v?((\d+(?:\.\d+){1,3})([-.~]?(?:0[-.]?)?(?:alpha|beta|pre|rc)\.?\d+|-[0-9a-z][0-9a-z.]*|)))";
  const std::string name = RE2::QuoteMeta(projectName_);
  // A heading says "Changes in", or is marked up as one, or holds little more than the version. An entry that only
  // mentions a version does none of these.
  const RE2 changesIn(
      R"((?i)^\s*[*#=]*\s*(?:(?:noteworthy|major|user-visible)\s+)?changes\s+(?:in|for)\s+(?:[a-z][\w+-]*[\s-]+){0,3})" +
          label + R"(\s*(?:$|[-(\[:,#=]))",
      RE2::Latin1);
  const RE2 bare(
      R"((?i)^(?:(?:)" + name + R"(|version|release)[\s-]+){0,2})" + label + R"(\s*(?:$|[(\[:]|[-,]?\s+(?:-\s+)?\d))",
      RE2::Latin1);
  const RE2 anywhere(R"((?i)(?:^|[\s\[-]))" + label + R"((?:$|[\s\]:,(]))", RE2::Latin1);
  // Such as "### Upgrading from 0.9", inside a section.
  static const RE2 kAbout(R"((?i)\s(?:from|since|to|with|than|before|after)\s+(?:[a-z]+[\s-])?v?\d+\.\d)", RE2::Latin1);

  for (size_t i = 0; i < lines_.size(); ++i) {
    // A no-break space counts as blank. With a space for each of its bytes, all else keeps its place.
    const std::string line = replaceAll(lines_[i].text, kNoBreakSpace, std::string(kNoBreakSpace.size(), ' '));
    const bool underlined = i + 1 < lines_.size() && isRule(lines_[i + 1].text);
    const bool markedUp = line.starts_with('#') || (underlined && line.find_first_of(" \t-") != 0);
    re2::StringPiece found;
    Version version;
    const auto matches = [&](const RE2& form) {
      return RE2::PartialMatch(line, form, &found, &version.number, &version.release);
    };
    if (matches(changesIn) || (markedUp && !RE2::PartialMatch(line, kAbout) ? matches(anywhere) : matches(bare))) {
      version.release = replaceAll(version.release.erase(0, version.release.find_first_not_of("-.~")), "-", ".");
      if (version.release.empty()) {
        version.release = "1";
      }
      const auto start = static_cast<size_t>(found.data() - line.data());
      headings_.push_back({i, underlined, lines_[i].text.substr(start, found.size()), version});
    }
  }
}

std::optional<std::string> News::section(const Version& version) const {
  const auto heading = std::ranges::find(headings_, version, &Heading::version);
  return heading == headings_.end() ? std::nullopt : std::optional(bodyOf(heading));
}

std::vector<News::Section> News::sections() const {
  std::vector<Section> all;
  for (auto heading = headings_.begin(); heading != headings_.end(); ++heading) {
    all.push_back({heading->version, lines_[heading->line].text, bodyOf(heading)});
  }
  return all;
}

std::string News::bodyOf(std::vector<Heading>::const_iterator heading) const {
  const size_t end = heading + 1 == headings_.end() ? lines_.size() : (heading + 1)->line;
  std::string body;
  for (size_t i = heading->line + (heading->underlined ? 2 : 1); i < end; ++i) {
    body.append(lines_[i].text).push_back('\n');
  }
  return body;
}

std::string News::headingFor(const Version& version, std::string_view date) const {
  if (headings_.empty()) {
    return fmt::format("## Changes in {} {}", projectName_, labelFor(version));
  }
  static const RE2 kDate(R"(\d{4}-\d\d-\d\d)", RE2::Latin1);
  const Heading& model = headings_.front();
  const std::string_view line = lines_[model.line].text;
  const auto start = static_cast<size_t>(model.label.data() - line.data());
  // Of what follows the version, only a date and punctuation carry over: the rest is about the old release.
  static const RE2 kTail(R"(^\]?(?:[\s,(\[-]*\d{4}-\d\d-\d\d[)\]]?)?(?:[\s:#=]*$)?)", RE2::Latin1);
  std::string tail;
  RE2::Extract(line.substr(start + model.label.size()), kTail, R"(\0)", &tail);
  RE2::Replace(&tail, kDate, date);
  return fmt::format("{}{}{}", line.substr(0, start), labelFor(version), tail);
}

std::string News::bullet() const {
  static const RE2 kBullet(R"(^([ \t]{0,8}(?:--|[-*+o])[ \t]{1,8})\S)", RE2::Latin1);
  auto heading = headings_.begin();
  for (size_t i = headings_.empty() ? lines_.size() : heading->line; i < lines_.size(); ++i) {
    std::string found;
    if (heading != headings_.end() && heading->line == i) {
      ++heading;
    } else if (RE2::PartialMatch(lines_[i].text, kBullet, &found)) {
      return found;
    }
  }
  return "- ";
}

std::string News::textWithSection(const Version& version, const std::vector<std::string>& entries,
                                  std::string_view date) const {
  const std::string newline(lines_.empty() || lines_.front().ending.empty() ? "\n" : lines_.front().ending);
  const std::string heading = headingFor(version, date);
  const std::string mark = bullet();
  std::string body;
  for (const std::string& entry : entries) {
    body += wrapped(entry, mark, newline);
  }
  if (headings_.empty() && !lines_.empty() && lines_[0].text.starts_with("# ")) {  // a title stays on top
    return std::string(text_) + (lines_.back().ending.empty() ? newline : "") + newline + heading + newline + newline +
           body;
  }
  if (headings_.empty()) {
    return std::string(text_).insert(
        lines_.empty() ? text_.size() : static_cast<size_t>(lines_[0].text.data() - text_.data()),
        heading + newline + newline + body + (lines_.empty() ? "" : newline));
  }

  const Heading& model = headings_.front();
  std::string section = heading + newline;
  size_t first = model.line;
  size_t next = model.line + 1;
  if (model.underlined) {
    const std::string rule = std::string(heading.size(), trim(lines_[next].text).front()) + newline;
    section += rule;
    if (first > 0 && lines_[first - 1].text == lines_[next].text) {
      section.insert(0, rule);
      --first;
    }
    ++next;
  }
  if (next < lines_.size() && trim(lines_[next].text).empty()) {
    section += newline;
  }
  return std::string(text_).insert(static_cast<size_t>(lines_[first].text.data() - text_.data()),
                                   section + body + newline);
}

}  // namespace berth::release
