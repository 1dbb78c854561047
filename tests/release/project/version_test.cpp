#include <rapidcheck.h>

#include "buildtools/release/project/bump.hpp"
#include "buildtools/release/project/name_pattern.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using release::Version;

Version parse(const std::string& text) { return {text.substr(0, text.find('-')), text.substr(text.find('-') + 1)}; }

std::string bump(const std::string& from, const std::string& words) {
  std::string result;
  const std::string error = errorOf([&] { result = release::bumpVersion(parse(from), split(words, ' ')).text(); });
  return result.empty() ? error : result;
}

void expectBelow(const Version& low, const Version& high) {
  SCOPED_TRACE(low.text() + " < " + high.text());
  EXPECT_LT(low, high);
  EXPECT_EQ(capture({{"dpkg", "--compare-versions", low.debVersion(), "lt", high.debVersion()}}).status, 0);
  EXPECT_EQ(outputOf({{"rpm", "--eval",
                       fmt::format("%{{lua: print(rpm.vercmp('{0}', '{1}') .. rpm.vercmp('{0}.el9', '{1}.el9'))}}",
                                   low.rpmVersion(), high.rpmVersion())}}),
            "-1-1");
}

TEST(Versions, RpmAndDpkgSortAReleaseHistoryAlike) {
  std::vector<Version> history;
  int64_t time = 1'400'000'000;
  for (const char* text : {"2.6.9-1", "2.6.9-2", "2.6.9-10", "2.6.10-0beta2", "2.6.10-0pre1", "2.6.10-pre2",
                           "2.6.10-0.pre5", "2.6.10-0pre10", "2.6.10-0rc1", "2.6.10-RC2", "2.6.10-0.rc.3",
                           "2.6.10-rc14", "2.6.10-1", "2.6.10-5chaos", "2.6.10.1-1", "14.03.0-0rc1", "14.11.0-1"}) {
    const Version version = parse(text);
    for (const bool released : {false, true}) {
      if (released) {
        history.push_back(version);
      }
      history.push_back(version.snapshot(++time, "ffffffff", released).dirty("ffffffff"));
      history.push_back(version.snapshot(++time, "00000000", released));
    }
  }
  for (size_t i = 1; i < history.size(); ++i) {
    expectBelow(history[i - 1], history[i]);
  }
}

TEST(Versions, EveryBumpGoesUpInRpmAndDpkg) {
  EXPECT_TRUE(rc::check([] {
    const Version from{
        *rc::gen::element<std::string>("1.9", "24.05.9", "0.6.5.11", "9.99.99"),
        *rc::gen::element<std::string>("1", "9", "5chaos", "0pre9", "0.pre1", "rc9", "0beta1", "UNSTABLE")};
    const std::string to = bump(
        from.text(), *rc::gen::element<std::string>("major", "minor rc", "micro pre", "pre", "rc", "final", "rebuild"));
    RC_PRE(to.find(' ') == std::string::npos);
    expectBelow(from, parse(to));
    RC_ASSERT(!testing::Test::HasFailure());
  }));
}

TEST(Versions, BumpsKeepTheProjectsSpelling) {
  EXPECT_EQ(bump("2.6.7-2", "major"), "3.0.0-1");
  EXPECT_EQ(bump("24.05.4-1", "minor"), "24.06.0-1");
  EXPECT_EQ(bump("24.05.4-1", "major"), "25.00.0-1");
  EXPECT_EQ(bump("2.31-1", "micro"), "2.31.1-1");
  EXPECT_EQ(bump("0.6.5.11-1", "micro"), "0.6.6.0-1");
  EXPECT_EQ(bump("2.6.7-1", "minor pre"), "2.7.0-0pre1");
  EXPECT_EQ(bump("2.6.7-1", "pre"), "2.6.8-0pre1");
  EXPECT_EQ(bump("2.3.0-0.pre9", "pre"), "2.3.0-0.pre10");
  EXPECT_EQ(bump("1.0-pre64", "rc"), "1.0-rc1");
  EXPECT_EQ(bump("2.7.0-0rc2", "final"), "2.7.0-1");
  EXPECT_EQ(bump("1.8-5chaos", "rebuild"), "1.8-6chaos");
}

TEST(Versions, ABumpThatWouldNotGoUpIsRefused) {
  EXPECT_THAT(bump("2.7.0-0rc1", "pre"), HasSubstr("would sort below"));
  EXPECT_THAT(bump("2.7.0-1", "final"), HasSubstr("final already"));
  EXPECT_THAT(bump("2.7.0-0rc1", "rebuild"), HasSubstr("is a pre-release"));
  EXPECT_THAT(bump("2.7.0-1", "minor final"), HasSubstr("cannot bump 'minor final'"));
}

TEST(Versions, TagsAreWrittenAndReadBack) {
  const std::string_view usual = release::kDefaultTagPattern;
  for (const auto& [pattern, version, tag] :
       std::vector<std::array<std::string_view, 3>>{{usual, "2.6.7-1", "a.b-2-6-7-1"},
                                                    {usual, "2.7.0-0pre5", "a.b-2-7-0-0pre5"},
                                                    {usual, "2.3.0-0.pre1", "a.b-2-3-0-0-pre1"},
                                                    {usual, "0.6.5.11-0.rc1", "a.b-0-6-5-11-0-rc1"},
                                                    {usual, "2.31-2", "a.b-2-31-2"},
                                                    {"{name}-{version}{-release}", "2.2.0-rc1", "a.b-2.2.0-rc1"},
                                                    {"v{version}{-release}", "1.0.24-1", "v1.0.24"}}) {
    EXPECT_EQ(release::expandPattern(pattern, "a.b", parse(std::string(version))), tag);
    EXPECT_EQ(release::TagReader(pattern, "a.b").read(std::string(tag)), parse(std::string(version))) << tag;
  }
  for (const char* other : {"axb-2-6-7-1", "a.b-2-6-7-1-test", "a.b-start"}) {
    EXPECT_FALSE(release::TagReader(usual, "a.b").read(other)) << other;
  }
}

}  // namespace
}  // namespace berth::test
