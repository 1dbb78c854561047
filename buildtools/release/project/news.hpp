#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "buildtools/release/project/version.hpp"
#include "common/text.hpp"

namespace berth::release {

// An entry in lines of at most 79 columns, the first after the bullet and the rest in line with that.
std::string wrapped(const std::string& entry, const std::string& bullet, std::string_view newline);

// A NEWS file: sections, newest first, each under a heading that names its version. The text must outlive this.
class News {
 public:
  struct Section {
    Version version;
    std::string_view heading;
    std::string body;
  };

  News(std::string_view text, std::string projectName, std::string_view origin);

  // The lines under the version's heading, if it has one.
  [[nodiscard]] std::optional<std::string> section(const Version& version) const;

  [[nodiscard]] std::vector<Section> sections() const;

  // The file with a new first section, in the style of the present first one.
  [[nodiscard]] std::string textWithSection(const Version& version, const std::vector<std::string>& entries,
                                            std::string_view date) const;

  [[nodiscard]] std::string headingFor(const Version& version, std::string_view date) const;

 private:
  struct Heading {
    size_t line = 0;
    bool underlined = false;
    std::string_view label;  // the version, as the line spells it
    Version version;
  };

  [[nodiscard]] std::string bodyOf(std::vector<Heading>::const_iterator heading) const;
  [[nodiscard]] std::string bullet() const;

  std::string_view text_;
  std::string projectName_;
  std::vector<Line> lines_;
  std::vector<Heading> headings_;
};

}  // namespace berth::release
