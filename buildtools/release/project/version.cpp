#include "buildtools/release/project/version.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

constexpr size_t kShortHashLength = 8;

bool startsWithDigit(std::string_view text) { return isNumber(text.substr(0, 1)); }

// Of any length, with no overflow.
std::weak_ordering compareNumbers(std::string_view left, std::string_view right) {
  left.remove_prefix(std::min(left.find_first_not_of('0'), left.size()));
  right.remove_prefix(std::min(right.find_first_not_of('0'), right.size()));
  return left.size() != right.size() ? left.size() <=> right.size() : left <=> right;
}

// Takes the next tilde, run of digits or run of letters; empty at the end.
std::string takeSegment(re2::StringPiece& text) {
  static const RE2 kSegment("(~|[0-9]+|[A-Za-z]+)");
  std::string segment;
  RE2::FindAndConsume(&text, kSegment, &segment);
  return segment;
}

// rpm's order: a tilde, then the end, then letters, then digits.
int segmentRank(std::string_view segment) {
  if (segment.empty()) {
    return 1;
  }
  if (segment == "~") {
    return 0;
  }
  return startsWithDigit(segment) ? 3 : 2;
}

std::weak_ordering compareReleases(re2::StringPiece left, re2::StringPiece right) {
  while (true) {
    const std::string a = takeSegment(left);
    const std::string b = takeSegment(right);
    if (segmentRank(a) != segmentRank(b) || a.empty()) {
      return segmentRank(a) <=> segmentRank(b);
    }
    if (const std::weak_ordering order = startsWithDigit(a) ? compareNumbers(a, b) : a <=> b; std::is_neq(order)) {
      return order;
    }
  }
}

}  // namespace

std::optional<PreRelease> Version::preRelease() const {
  static const RE2 kForm(R"((0[._]?|)(alpha|beta|pre|rc)(\.?)([0-9]{1,9})([^0-9].*|))");
  PreRelease parts;
  if (RE2::FullMatch(toLower(release), kForm, &parts.prefix, &parts.stage, &parts.separator, &parts.number,
                     &parts.rest)) {
    return parts;
  }
  return std::nullopt;
}

bool Version::isFinal() const { return std::is_gteq(compareReleases(rpmRelease(), "1")); }

bool Version::isRebuild() const { return std::is_gteq(compareReleases(rpmRelease(), "2")); }

bool Version::isDirty() const { return release.contains(".dirty"); }

bool Version::isSnapshot() const {
  static const RE2 kMark(R"([.~]\d{14}\.g[0-9a-f]+)");
  return RE2::PartialMatch(release, kMark);
}

Version Version::base() const {
  static const RE2 kMarks(R"(([.~]\d{14}\.g|\.dirty|\.site\d+\.p)[0-9a-f]{8}.*)");
  Version plain = *this;
  RE2::Replace(&plain.release, kMarks, "");
  return plain;
}

// dpkg puts rc1 above 1, and rpm puts it below 0pre5. With a leading 0 both are right.
std::string Version::rpmRelease() const {
  const std::string text = preRelease() ? toLower(release) : release;
  return startsWithDigit(text) ? text : "0" + text;
}

// dpkg counts the dots that rpm skips, and so would put 0.pre5 above 0rc1.
std::string Version::debRelease() const {
  const std::optional<PreRelease> parts = preRelease();
  static const RE2 kDotBeforeWord(R"(^0\.([A-Za-z]))");
  std::string text = replaceAll(parts ? "0" + parts->stage + parts->number + parts->rest : rpmRelease(), "_", ".");
  RE2::Replace(&text, kDotBeforeWord, R"(0\1)");
  return text;
}

Version Version::snapshot(int64_t commitTime, std::string_view commit, bool released) const {
  return {number, fmt::format("{}{}{}.g{}", release, released ? '.' : '~', formatUtc(commitTime, "%Y%m%d%H%M%S"),
                              commit.substr(0, kShortHashLength))};
}

Version Version::dirty(std::string_view editsHash) const {
  return {number, fmt::format("{}.dirty{}", release, editsHash.substr(0, kShortHashLength))};
}

std::weak_ordering Version::operator<=>(const Version& other) const {
  std::vector<std::string> left = split(number, '.');
  std::vector<std::string> right = split(other.number, '.');
  left.resize(std::max(left.size(), right.size()));
  right.resize(left.size());
  for (size_t i = 0; i < left.size(); ++i) {
    if (const std::weak_ordering order = compareNumbers(left[i], right[i]); std::is_neq(order)) {
      return order;
    }
  }
  return compareReleases(rpmRelease(), other.rpmRelease());
}

std::string tarballStem(std::string_view name, const Version& version) {
  return fmt::format("{}-{}", name, version.release == "1" ? version.number : version.text());
}

}  // namespace berth::release
