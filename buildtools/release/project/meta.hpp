#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "buildtools/release/project/version.hpp"

namespace berth::release {

// Keys match whatever their letter case, and - stands for _.
std::string canonicalKey(std::string_view key);

// A consistent META file: `Key: value` or `Key = value` lines and # comments. It keeps its text, so that an edit
// changes values and nothing else.
class Meta {
 public:
  struct Field {
    std::string key;  // as written
    std::string value;
    size_t line = 0;
    size_t lineOffset = 0;
    size_t valueOffset = 0;
  };

  // Throws one error that lists every mistake as ORIGIN:LINE: CAUSE.
  Meta(std::string text, std::string origin);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
  // Null if absent.
  [[nodiscard]] const Field* find(std::string_view key) const;
  [[nodiscard]] std::string valueOr(std::string_view key, std::string_view fallback) const;

  [[nodiscard]] std::string name() const { return nameField()->value; }
  [[nodiscard]] Version version() const { return {valueOr("Version", ""), valueOr("Release", "1")}; }

  // The file with Version, Release, Major, Minor and Micro set and, if `date` is given, an existing Date too.
  [[nodiscard]] std::string textWith(const Version& version, std::string_view date = {}) const;

  // Reports, at the line that differs, a tag that names another version.
  void requireAgreement(std::string_view tag, const Version& tagged) const;

 private:
  using Mistakes = std::vector<std::string>;

  void parse(Mistakes& mistakes);
  void checkIdentity(Mistakes& mistakes) const;
  void checkVersionParts(Mistakes& mistakes) const;
  void checkApiNumbers(Mistakes& mistakes) const;
  [[nodiscard]] const Field* nameField() const;
  [[nodiscard]] std::string mistake(size_t line, std::string_view cause) const;
  [[nodiscard]] std::string releaseLine(std::string_view release) const;

  std::string text_;
  std::string origin_;
  std::vector<Field> fields_;
};

}  // namespace berth::release
