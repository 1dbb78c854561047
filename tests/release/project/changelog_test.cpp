#include "buildtools/release/project/changelog.hpp"

#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using release::Changelog;
using release::News;

constexpr const char* kNews =
    "## Changes in 3.0 (2014-08-01)\r\n- Not yet.\r\n## Changes in 2.0\r\n\r\n### Fixed\r\n- 100% of %{name},\r\n  on "
    "two lines.\r\n"
    "* Another.\r\n## Changes in 1.1\r\n- No date.\r\n## Changes in 1.0 (2013-02-03)\r\nA paragraph.\r\n";
constexpr int64_t kTime = 1405945800;

TEST(Changelogs, HaveTheBuiltVersionAndTheEarlierOnesWithADate) {
  const Changelog changelog(News(kNews, "demo", "NEWS"), {"2.0", "1"}, kTime);
  EXPECT_EQ(changelog.rpmText("A <a@example.org>"),
            "* Mon Jul 21 2014 A <a@example.org> - 2.0-1\n- Fixed\n- 100%% of %%{name}, on two lines.\n- Another.\n\n"
            "* Sun Feb 03 2013 A <a@example.org> - 1.0-1\n- A paragraph.\n");
  EXPECT_EQ(
      outputOf({{"dpkg-parsechangelog", "--file=-", "--all", "--show-field=Changes"}},
               changelog.debText("demo", "", "A <a@example.org>")),
      "\ndemo (2.0-1) unstable; urgency=medium\n.\n  * Fixed\n  * 100% of %{name}, on two lines.\n  * Another.\n.\n"
      "demo (1.0-1) unstable; urgency=medium\n.\n  * A paragraph.");
}

TEST(Changelogs, ASnapshotOrAVersionWithNoSectionSaysSo) {
  const News news(kNews, "demo", "NEWS");
  EXPECT_THAT(Changelog(news, release::Version{"1.1", "1"}.snapshot(kTime, "0123abcd", false), kTime).items(),
              ElementsAre("Snapshot of 1.1-1.", "No date."));
  EXPECT_THAT(Changelog(news, {"2.5", "1"}, kTime).items(), ElementsAre("Release 2.5-1."));
}

}  // namespace
}  // namespace berth::test
