#include "buildtools/release/project/news.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using release::News;

bool hasSection(const std::string& text, const release::Version& version) {
  return News(text, "demo", "NEWS").section(version).has_value();
}

std::string opened(const std::string& text, const std::string& entry = "New.") {
  return News(text, "demo", "NEWS").textWithSection({"2.10.0", "0rc1"}, {entry}, "2030-01-02");
}

TEST(NewsFile, KnowsTheUsualHeadings) {
  for (const char* text : {"* Changes in Demo 2.6.7\n", "* Changes in demo-2.6.7 (2013-11-07)\r\n",
                           "demo-2.6.7 (2017-09-26):", "## [2.6.7] - 2020-01-01\n", "\xEF\xBB\xBF# v2.6.7\n",
                           "Version 2.6.7\n", "* Noteworthy changes in release 2.6.7 (2020-01-01) [stable]\n",
                           "2.6.7\n-----\n", "* CHANGES IN DEMO 2.6.7-1  \n", "Demo Toolkit 2.6.7, at last\n=====\n"}) {
    EXPECT_TRUE(hasSection(text, {"2.6.7"})) << text;
    EXPECT_FALSE(hasSection(text, {"2.6.7", "2"})) << text;
    EXPECT_FALSE(hasSection(text, {"2.6.7", "0rc1"})) << text;
  }
  for (const char* label : {"26.05.0rc1", "26.05.0-rc1", "26.05.0-0rc1", "26.05.0-0.rc1", "26.05.0.rc1"}) {
    const std::string text = fmt::format("## Changes in {}\n", label);
    EXPECT_TRUE(hasSection(text, {"26.05.0", "0rc1"})) << label;
    EXPECT_FALSE(hasSection(text, {"26.05.0"})) << label;
  }
}

TEST(NewsFile, AHeadingMayHaveNoBreakSpaces) {
  EXPECT_TRUE(hasSection("* Changes\u00A0in demo\u00A02.6.7\u00A0\n", {"2.6.7"}));
  EXPECT_THAT(opened("demo\u00A02.9:\n- Old.\n"), testing::StartsWith("demo\u00A02.10.0rc1:\n- New.\n"));
}

TEST(NewsFile, AMentionIsNoHeading) {
  for (const char* text : {" -- Fix a fault from 2.6.7\n", "* Changes in demo 2.6.70\n", "* Changes in demo 12.6.7\n",
                           "* Changes in demo 2.6.7.1\n", "2.6.7 was slow, and\n", "### Upgrading from 2.6.7\n",
                           "* Changes in the 2.6.7 format are undone\n", "- Require libfoo 2.6.7\n---\n"}) {
    EXPECT_FALSE(hasSection(text, {"2.6.7"})) << text;
  }
}

TEST(NewsFile, ANewSectionCopiesTheStyleOfTheLast) {
  EXPECT_EQ(opened("Intro.\r\n\r\n* Changes in Demo 2.9\r\n=====\r\n -- Old.\r\n"),
            "Intro.\r\n\r\n* Changes in Demo 2.10.0rc1\r\n===========================\r\n -- New.\r\n\r\n"
            "* Changes in Demo 2.9\r\n=====\r\n -- Old.\r\n");
  EXPECT_EQ(opened("demo-2.9 (2017-09-26):\n- Old.\n"),
            "demo-2.10.0rc1 (2030-01-02):\n- New.\n\ndemo-2.9 (2017-09-26):\n- Old.\n");
  EXPECT_EQ(opened("## [2.9] - 2017-09-26 (yanked)\n\n* Old.\n"),
            "## [2.10.0rc1] - 2030-01-02\n\n* New.\n\n## [2.9] - 2017-09-26 (yanked)\n\n* Old.\n");
  EXPECT_EQ(opened("# News\n"), "# News\n\n## Changes in demo 2.10.0rc1\n\n- New.\n");
  EXPECT_EQ(opened(""), "## Changes in demo 2.10.0rc1\n\n- New.\n");
}

TEST(NewsFile, LongEntriesAreWrapped) {
  const std::string word(50, 'w');
  EXPECT_THAT(opened("demo 2.9:\n -- Old.\n", word + " " + word), HasSubstr(" -- " + word + "\n    " + word + "\n"));
}

}  // namespace
}  // namespace berth::test
