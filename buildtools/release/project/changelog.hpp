#pragma once

#include <string>
#include <vector>

#include "buildtools/release/project/news.hpp"

namespace berth::release {

// What the packages say has changed: NEWS's section for the built version, and the earlier ones that have a date.
class Changelog {
 public:
  Changelog(const News& news, const Version& built, int64_t time);

  // For a spec's %changelog.
  [[nodiscard]] std::string rpmText(const std::string& author) const;
  // As deb-changelog(5) has it. `epoch` is empty, or ends in a colon.
  [[nodiscard]] std::string debText(const std::string& source, const std::string& epoch,
                                    const std::string& maintainer) const;

  // Of the built version.
  [[nodiscard]] const std::vector<std::string>& items() const { return entries_.front().items; }
  [[nodiscard]] bool hasSection() const { return hasSection_; }
  // For a changelog that has a history of its own.
  void dropEarlier() { entries_.resize(1); }

 private:
  struct Entry {
    Version version;
    int64_t time = 0;
    std::vector<std::string> items;
  };

  std::vector<Entry> entries_;
  bool hasSection_ = false;
};

}  // namespace berth::release
