#include "buildtools/release/project/settings.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

std::string mistakeIn(const std::string& text) {
  return errorOf([&] { release::parseSettings(text); });
}

TEST(SettingsFile, ReadsAFileFromAnyEditor) {
  const release::Settings settings = release::parseSettings(
      "\xEF\xBB\xBF# ours\r\nTag = 'v{version}'\r\n\tprepare = \"./autogen.sh\"\r\nrebuild_may_change = ['etc/*']\r\n");
  EXPECT_EQ(settings.tagPattern, "v{version}");
  EXPECT_THAT(settings.prepare, ElementsAre("./autogen.sh"));
  EXPECT_THAT(settings.rebuildMayChange, ElementsAre("etc/*"));
}

TEST(SettingsFile, EachMistakeHasItsLineAndCause) {
  EXPECT_THAT(mistakeIn("\ntga = 'x'"), HasSubstr("berth-build.toml:2: tga: unknown key; the keys are"));
  EXPECT_THAT(mistakeIn("tag = v1"), HasSubstr("berth-build.toml:1: "));
  EXPECT_THAT(mistakeIn("tag = '{nmae}-{version}'"), HasSubstr("'{nmae}' is not a placeholder"));
  EXPECT_THAT(mistakeIn("tag = '{version'"), HasSubstr("'{version' is not a placeholder"));
  EXPECT_THAT(mistakeIn("tag = 'latest'"), HasSubstr("needs one version placeholder"));
  EXPECT_THAT(mistakeIn("tag = '{release}-{version}'"), HasSubstr("needs one version placeholder"));
  EXPECT_THAT(mistakeIn("prepare = 'autoreconf -i'"), HasSubstr("list its words"));
  EXPECT_THAT(mistakeIn("news = '../NEWS'"), HasSubstr("inside the project"));
  EXPECT_THAT(mistakeIn("cpack = 'no'"), HasSubstr("true or false"));
  EXPECT_THAT(mistakeIn("[[check]]\nname = 'a'"), HasSubstr("needs a name, and one of: run"));
  EXPECT_THAT(mistakeIn(std::string(20'000, '#')), HasSubstr("limit of 16 KiB"));
}

}  // namespace
}  // namespace berth::test
