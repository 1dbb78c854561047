#include "buildtools/release/project/name_pattern.hpp"

#include <re2/re2.h>

#include <functional>
#include <map>
#include <ranges>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

using Values = std::map<std::string, std::string, std::less<>>;

std::string fill(std::string_view pattern, const Values& values,
                 const std::function<std::string(std::string_view)>& literal) {
  std::string result;
  for (size_t open = pattern.find('{'); open != std::string_view::npos; open = pattern.find('{')) {
    const std::string_view placeholder =
        pattern.substr(open, std::min(pattern.find('}', open), pattern.size()) - open + 1);
    const auto value = values.find(placeholder);
    if (value == values.end()) {
      const auto known = std::ranges::to<std::vector>(std::views::keys(values));
      throw Error("'{}' is not a placeholder here; use {}", placeholder, join(known, ", "));
    }
    result += literal(pattern.substr(0, open)) + value->second;
    pattern.remove_prefix(open + placeholder.size());
  }
  return result + literal(pattern);
}

}  // namespace

std::string expandPattern(std::string_view pattern, std::string_view name, const Version& version) {
  const std::vector<std::string> parts = split(version.number, '.');
  const Values values = {
      {"{name}", std::string(name)},
      {"{major}", parts.at(0)},
      {"{minor}", parts.at(1)},
      {"{version}", version.number},
      {"{version_dashed}", replaceAll(version.number, ".", "-")},
      {"{release}", version.release},
      {"{release_dashed}", replaceAll(version.release, ".", "-")},
      {"{-release}", version.release == "1" ? "" : "-" + version.release},
  };
  return fill(pattern, values, [](std::string_view text) { return std::string(text); });
}

TagReader::TagReader(std::string_view pattern, std::string_view name) {
  const auto quote = [](std::string_view text) { return RE2::QuoteMeta(text); };
  const std::string release = R"(((?:0[-.]?)?(?i:alpha|beta|pre|rc)[-.]?\d*|(?:0-[A-Za-z]|\d)[0-9A-Za-z.]*))";
  const Values values = {
      {"{name}", quote(name)},
      {"{version}", R"((?P<version>\d+(?:\.\d+){1,3}))"},
      {"{version_dashed}", R"((?P<version>\d+(?:-\d+){1,3}))"},
      {"{release}", release},
      {"{release_dashed}", release},
      {"{-release}", "(?:-" + release + ")?"},
  };
  shape_ = std::make_shared<const RE2>(fill(pattern, values, quote), RE2::Quiet);
  if (!shape_->ok() || shape_->NumberOfCapturingGroups() > 2 || shape_->CapturingGroupNames().size() != 1 ||
      !shape_->CapturingGroupNames().contains(1)) {
    throw Error("a tag pattern needs one version placeholder, and at most one release placeholder after it");
  }
}

std::optional<Version> TagReader::read(const std::string& tag) const {
  std::string number;
  std::string release;
  const bool matched = shape_->NumberOfCapturingGroups() == 1 ? RE2::FullMatch(tag, *shape_, &number)
                                                              : RE2::FullMatch(tag, *shape_, &number, &release);
  if (!matched) {
    return std::nullopt;
  }
  return Version{replaceAll(number, "-", "."), release.empty() ? "1" : replaceAll(release, "-", ".")};
}

}  // namespace berth::release
