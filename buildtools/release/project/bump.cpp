#include "buildtools/release/project/bump.hpp"

#include <algorithm>
#include <array>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

constexpr std::array<std::string_view, 3> kParts = {"major", "minor", "micro"};
constexpr size_t kMicro = 2;

// Keeps zero padding: 05 becomes 06.
std::string increment(const std::string& number) {
  return fmt::format("{:0{}}", std::stoull(number) + 1, number.size());
}

std::string nextNumber(const std::string& number, size_t index) {
  std::vector<std::string> parts = split(number, '.');
  parts.resize(std::max(parts.size(), index + 1), "0");
  parts[index] = increment(parts[index]);
  for (size_t i = index + 1; i < parts.size(); ++i) {
    parts[i].assign(parts[i].starts_with('0') ? parts[i].size() : 1, '0');
  }
  return join(parts, ".");
}

// The first pre-release of a stage, spelled as the project spells its present one.
std::string firstOfStage(const Version& current, const std::string& stage) {
  const PreRelease style = current.preRelease().value_or(PreRelease{.prefix = "0"});
  return style.prefix + stage + style.separator + "1";
}

Version nextPreRelease(const Version& current, const std::string& stage) {
  if (current.isFinal()) {
    return {nextNumber(current.number, kMicro), firstOfStage(current, stage)};
  }
  const std::optional<PreRelease> now = current.preRelease();
  if (now && now->stage == stage) {
    return {current.number, now->prefix + stage + now->separator + increment(now->number)};
  }
  Version next{current.number, firstOfStage(current, stage)};
  if (next <= current) {
    throw Error("{} would sort below the present {}; use `bump {}final`, or `bump micro {}` for the next version",
                next.text(), current.text(), stage == "pre" && now ? "rc` or `bump " : "", stage);
  }
  return next;
}

Version nextRebuild(const Version& current) {
  if (!current.isFinal()) {
    throw Error("{} is a pre-release, and only a final release is rebuilt; use `bump pre`, `bump rc` or `bump final`",
                current.text());
  }
  // A site's suffix stays: 5chaos becomes 6chaos.
  const size_t digits = std::min(current.release.find_first_not_of("0123456789"), current.release.size());
  if (digits > 18) {
    throw Error("Release {} is too long to count on from; edit META", current.release);
  }
  return {current.number, increment(current.release.substr(0, digits)) + current.release.substr(digits)};
}

}  // namespace

Version bumpVersion(const Version& current, const std::vector<std::string>& words) {
  const auto isStage = [](const std::string& word) { return word == "pre" || word == "rc"; };
  const std::string& word = words.at(0);
  const auto part = static_cast<size_t>(std::ranges::find(kParts, word) - kParts.begin());

  if (part < kParts.size() && (words.size() == 1 || (words.size() == 2 && isStage(words[1])))) {
    return {nextNumber(current.number, part), words.size() == 1 ? "1" : firstOfStage(current, words[1])};
  }
  if (words.size() == 1 && isStage(word)) {
    return nextPreRelease(current, word);
  }
  if (words.size() == 1 && word == "rebuild") {
    return nextRebuild(current);
  }
  if (words.size() == 1 && word == "final") {
    if (current.isFinal()) {
      throw Error("{} is final already; use `bump micro` for new code, or `bump rebuild` for new packaging",
                  current.text());
    }
    return {current.number, "1"};
  }
  throw Error(
      "cannot bump '{}'; give major, minor, micro, pre, rc, final or rebuild, or one of the first three followed by "
      "pre or rc",
      join(words, " "));
}

}  // namespace berth::release
