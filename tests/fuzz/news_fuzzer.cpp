#include "buildtools/release/project/changelog.hpp"
#include "tests/fuzz/fuzzer.hpp"

using berth::release::News;

// What bump opens, tag has to find.
void fuzz(const std::string& input) {
  const berth::release::Version version{"77.1", "0rc2"};
  const std::string opened = News(input, "demo", "NEWS").textWithSection(version, {"New."}, "2030-01-02");
  promise(News(opened, "demo", "NEWS").section(version).has_value());

  // No text in NEWS can start an entry or a section of its own.
  const std::string changelog =
      berth::release::Changelog(News(input, "demo", "NEWS"), {"1.0.0", "0pre1"}, 0).rpmText("A");
  for (const berth::Line& line : berth::splitLines(changelog)) {
    promise(line.text.empty() || line.text.starts_with("- ") || line.text.starts_with("  ") ||
            line.text.starts_with("\xC2\xA0") || (line.text.starts_with("* ") && line.text.contains(" A - ")));
  }
}
