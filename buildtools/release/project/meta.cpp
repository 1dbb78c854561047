#include "buildtools/release/project/meta.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

constexpr size_t kSizeLimit = size_t{64} << 10;
constexpr size_t kMistakesShown = 20;
constexpr std::array<const char*, 3> kPartKeys = {"major", "minor", "micro"};

// What follows the separator, less its comment and quotes.
std::string_view valueIn(std::string_view rest) {
  const std::string_view value = trim(rest);
  if (value.starts_with('"') || value.starts_with('\'')) {
    if (const size_t close = value.find(value.front(), 1); close != std::string_view::npos) {
      const std::string_view after = trim(value.substr(close + 1));
      if (after.empty() || after.starts_with('#')) {
        return value.substr(1, close - 1);
      }
    }
  }
  return trim(rest.substr(0, std::min(rest.find(" #"), rest.find("\t#"))));
}

std::vector<std::string> threeParts(std::string_view number) {
  std::vector<std::string> parts = split(number, '.');
  parts.resize(kPartKeys.size(), "0");
  return parts;
}

}  // namespace

std::string canonicalKey(std::string_view key) { return replaceAll(toLower(key), "-", "_"); }

Meta::Meta(std::string text, std::string origin) : text_(std::move(text)), origin_(std::move(origin)) {
  if (text_.size() > kSizeLimit) {
    throw Error("{} is over the limit of {} KiB for a META file", origin_, kSizeLimit >> 10);
  }
  requireText(text_, origin_);
  Mistakes mistakes;
  parse(mistakes);
  checkIdentity(mistakes);
  checkApiNumbers(mistakes);
  if (!mistakes.empty()) {
    mistakes.resize(std::min(mistakes.size(), kMistakesShown));
    throw Error("{}", join(mistakes, "\n"));
  }
}

void Meta::parse(Mistakes& mistakes) {
  static const RE2 kKey(R"([ \t]*([A-Za-z][A-Za-z0-9_.-]*(?: [A-Za-z0-9_.-]+)*)[ \t]*[:=])", RE2::Latin1);
  const auto offsetOf = [&](std::string_view part) { return static_cast<size_t>(part.data() - text_.data()); };
  std::map<std::string, size_t> firstWithKey;
  size_t number = 0;
  for (const Line& line : splitLines(text_)) {
    ++number;
    if (trim(line.text).empty() || trim(line.text).starts_with('#')) {
      continue;
    }
    re2::StringPiece rest = line.text;
    std::string key;
    if (!RE2::Consume(&rest, kKey, &key)) {
      mistakes.push_back(mistake(number, fmt::format("'{:.60}' is not a field; write `Key: value`, or start a comment "
                                                     "with #",
                                                     trim(line.text))));
      continue;
    }
    const std::string_view value = valueIn({rest.data(), rest.size()});
    fields_.push_back({key, std::string(value), number, offsetOf(line.text), offsetOf(value)});
    const Field& first = fields_[firstWithKey.emplace(canonicalKey(key), fields_.size() - 1).first->second];
    if (first.value != value) {
      mistakes.push_back(mistake(number, fmt::format("{} is '{}' here but '{}' on line {}; keep one of them", key,
                                                     value, first.value, first.line)));
    }
  }
}

void Meta::checkIdentity(Mistakes& mistakes) const {
  static const RE2 kName("[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}");
  static const RE2 kVersion(R"([0-9]{1,18}(\.[0-9]{1,18}){1,3})");
  static const RE2 kRelease("[A-Za-z0-9]+([._+~][A-Za-z0-9]+)*");

  if (const Field* name = nameField(); name == nullptr) {
    mistakes.push_back(mistake(1, "there is no Name field; add a line such as `Name: myproject`"));
  } else if (!RE2::FullMatch(name->value, kName)) {
    mistakes.push_back(mistake(name->line, fmt::format("{} '{}' cannot name a package; use up to 64 letters, digits "
                                                       "and _ . + -",
                                                       name->key, name->value)));
  }

  if (const Field* version = find("Version"); version == nullptr) {
    mistakes.push_back(mistake(1, "there is no Version field; add a line such as `Version: 1.0.0`"));
  } else if (!RE2::FullMatch(version->value, kVersion)) {
    mistakes.push_back(mistake(version->line, fmt::format("Version '{}' is not two to four numbers joined by dots; a "
                                                          "suffix such as rc1 belongs in Release",
                                                          version->value)));
  } else {
    checkVersionParts(mistakes);
  }

  const Field* release = find("Release");
  if (release != nullptr && release->value.contains('-')) {
    mistakes.push_back(mistake(release->line, fmt::format("Release '{}' has a hyphen, which rpm refuses; write {}",
                                                          release->value, replaceAll(release->value, "-", ""))));
  } else if (release != nullptr && (!RE2::FullMatch(release->value, kRelease) || release->value.size() > 80)) {
    mistakes.push_back(mistake(release->line, fmt::format("Release '{}' is not valid; use up to 80 letters, digits and "
                                                          "dots, as in 1, 0pre1 or 0rc1",
                                                          release->value)));
  }
}

void Meta::checkVersionParts(Mistakes& mistakes) const {
  const Field& version = *find("Version");
  const std::vector<std::string> parts = threeParts(version.value);
  for (size_t i = 0; i < kPartKeys.size(); ++i) {
    if (const Field* part = find(kPartKeys[i]); part != nullptr && part->value != parts[i]) {
      mistakes.push_back(
          mistake(part->line, fmt::format("{} '{}' disagrees with Version {} on line {}; make it {}, or "
                                          "correct Version",
                                          part->key, part->value, version.value, version.line, parts[i])));
    }
  }
}

void Meta::checkApiNumbers(Mistakes& mistakes) const {
  const Field* current = find("API_CURRENT");
  const Field* age = find("API_AGE");
  bool numeric = true;
  for (const Field* field : {current, age, find("API_REVISION")}) {
    if (field != nullptr && (!isNumber(field->value) || field->value.size() > 9)) {
      mistakes.push_back(mistake(
          field->line, fmt::format("{} '{}' is not a whole number of up to 9 digits", field->key, field->value)));
      numeric = false;
    }
  }
  if (numeric && current != nullptr && age != nullptr && std::stoi(age->value) > std::stoi(current->value)) {
    mistakes.push_back(mistake(age->line, fmt::format("{} {} is above {} {}, which makes the library's major number "
                                                      "negative; lower it",
                                                      age->key, age->value, current->key, current->value)));
  }
}

const Meta::Field* Meta::find(std::string_view key) const {
  const auto found = std::ranges::find(fields_, canonicalKey(key), [](const Field& f) { return canonicalKey(f.key); });
  return found == fields_.end() ? nullptr : &*found;
}

std::string Meta::valueOr(std::string_view key, std::string_view fallback) const {
  const Field* field = find(key);
  return field != nullptr ? field->value : std::string(fallback);
}

const Meta::Field* Meta::nameField() const {
  for (const char* key : {"Name", "Project", "Package"}) {
    if (const Field* field = find(key)) {
      return field;
    }
  }
  return nullptr;
}

std::string Meta::mistake(size_t line, std::string_view cause) const {
  return fmt::format("{}:{}: {}", origin_, line, cause);
}

// A Release line laid out like the Version line, with the line break that goes before it.
std::string Meta::releaseLine(std::string_view release) const {
  const Field& version = *find("Version");
  std::string key = "Release";
  if (version.key == "VERSION") {
    key = toUpper(key);
  } else if (version.key == "version") {
    key = toLower(key);
  }
  const std::string lead = text_.substr(version.lineOffset, version.valueOffset - version.lineOffset);
  const std::string quote = lead.ends_with('"') || lead.ends_with('\'') ? lead.substr(lead.size() - 1) : "";
  return fmt::format("{}{}{}{}", splitLines(text_).front().ending, replaceAll(lead, version.key, key), release, quote);
}

std::string Meta::textWith(const Version& version, std::string_view date) const {
  std::map<std::string, std::string> values = {{"version", version.number}, {"release", version.release}};
  const std::vector<std::string> parts = threeParts(version.number);
  for (size_t i = 0; i < kPartKeys.size(); ++i) {
    values[kPartKeys[i]] = parts[i];
  }
  if (!date.empty()) {
    values["date"] = date;
  }

  // From the bottom up, so that the offsets above stay true.
  const Field* addReleaseAfter = find("Release") == nullptr && version.release != "1" ? find("Version") : nullptr;
  std::string result = text_;
  for (const Field& field : std::views::reverse(fields_)) {
    if (&field == addReleaseAfter) {
      result.insert(std::min(result.find_first_of("\r\n", field.valueOffset), result.size()),
                    releaseLine(version.release));
    }
    if (const auto value = values.find(canonicalKey(field.key)); value != values.end()) {
      result.replace(field.valueOffset, field.value.size(), value->second);
    }
  }
  return result;
}

void Meta::requireAgreement(std::string_view tag, const Version& tagged) const {
  if (tagged == version()) {
    return;
  }
  const bool sameNumber = Version{tagged.number} == Version{version().number};
  const Field& field = *find(sameNumber && find("Release") != nullptr ? "Release" : "Version");
  throw Error("{}",
              mistake(field.line, fmt::format("{} '{}' disagrees with the tag {}: META says {}; correct META, and "
                                              "tag that commit as a new release",
                                              field.key, field.value, tag, version().text())));
}

}  // namespace berth::release
