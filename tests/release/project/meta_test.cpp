#include <rapidcheck.h>

#include "buildtools/release/project/meta.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using release::Meta;

std::string mistakesIn(const std::string& text) {
  return errorOf([&] { std::ignore = Meta(text, "META").name(); });
}

TEST(MetaFile, ReadsEveryWayOfWritingAField) {
  for (const char* text : {
           "Name: demo\nVersion: 24.05.4\nRelease: 0rc1\n",
           "\xEF\xBB\xBFName: demo\r\n\r\nVersion: 24.05.4\r\nRelease: 0rc1",
           "Name: demo\rVersion: 24.05.4\rRelease: 0rc1\r",
           "## comment\n  NAME:\t\tdemo\t\n  version = \"24.05.4\"  # next\n\tRELEASE='0rc1'\n",
           "Project: demo # ours\nVersion:24.05.4\nRelease : 0rc1\nRelease: 0rc1\nAuthor: Zo\xEB: R&D\n",
       }) {
    const Meta meta(text, "META");
    EXPECT_EQ(meta.name(), "demo") << text;
    EXPECT_EQ(meta.version().text(), "24.05.4-0rc1") << text;
  }
}

TEST(MetaFile, EachMistakeHasItsLineAndCause) {
  const std::string head = "Name: demo\nVersion: 1.05.3\n";
  EXPECT_THAT(mistakesIn(head + "Release: 0-pre2\n"), HasSubstr("META:3: Release '0-pre2' has a hyphen"));
  EXPECT_THAT(mistakesIn(head + "Release: 1 %{x}\n"), HasSubstr("META:3: Release '1 %{x}' is not valid"));
  EXPECT_THAT(mistakesIn(head + "Release:\n"), HasSubstr("META:3: Release '' is not valid"));
  EXPECT_THAT(mistakesIn(head + "\nMinor: 5\n"),
              HasSubstr("META:4: Minor '5' disagrees with Version 1.05.3 on line 2"));
  EXPECT_THAT(mistakesIn(head + "VERSION: 2.0\n"), HasSubstr("META:3: VERSION is '2.0' here but '1.05.3' on line 2"));
  EXPECT_THAT(mistakesIn(head + "API_CURRENT: 3\nApi_age: 4\n"), HasSubstr("META:4: Api_age 4 is above API_CURRENT 3"));
  EXPECT_THAT(mistakesIn(head + "API_AGE: x\n"), HasSubstr("META:3: API_AGE 'x' is not a whole number"));
  EXPECT_THAT(mistakesIn(head + "Release 2\n"), HasSubstr("META:3: 'Release 2' is not a field"));
  EXPECT_THAT(mistakesIn("Name: ../x\nVersion: 1.0rc1\n"),
              AllOf(HasSubstr("META:1: Name '../x'"), HasSubstr("META:2: Version '1.0rc1'")));
  EXPECT_THAT(mistakesIn(""), AllOf(HasSubstr("no Name field"), HasSubstr("no Version field")));
  EXPECT_THAT(mistakesIn(std::string("\xFF\xFEN\0a\0", 6)), HasSubstr("save it as UTF-8"));
  EXPECT_THAT(mistakesIn(head + std::string(70'000, '\n')), HasSubstr("limit of 64 KiB"));
}

TEST(MetaFile, AMissingReleaseIsAddedLikeTheVersionLine) {
  const Meta meta("  NAME = \"demo\"\r\n  VERSION = \"0.5\" # now\r\n  DATE = 2006-01-24", "META");
  EXPECT_EQ(meta.textWith({"0.6", "1"}), "  NAME = \"demo\"\r\n  VERSION = \"0.6\" # now\r\n  DATE = 2006-01-24");
  EXPECT_EQ(meta.textWith({"0.6", "0rc1"}, "2020-02-02"),
            "  NAME = \"demo\"\r\n  VERSION = \"0.6\" # now\r\n  RELEASE = \"0rc1\"\r\n  DATE = 2020-02-02");
}

TEST(MetaFile, AnEditChangesValuesAndNothingElse) {
  EXPECT_TRUE(rc::check([] {
    const auto pick = [](const std::vector<std::string>& choices) { return *rc::gen::elementOf(choices); };
    const std::string ending = pick({"\n", "\r\n"});
    std::string before = pick({"", "\xEF\xBB\xBF"});
    std::string after = before;
    for (const auto& [key, old, fresh] : std::vector<std::array<std::string, 3>>{{"Name", "demo", "demo"},
                                                                                 {"Minor", "9", "10"},
                                                                                 {"Version", "1.9.12", "1.10.0"},
                                                                                 {"Micro", "12", "0"},
                                                                                 {"Release", "1", "0pre1"}}) {
      const std::string quote = pick({"", "\"", "'"});
      const std::string lead =
          fmt::format("{}{}{}{}{}", pick({"", ending, "# Version: 9.9" + ending}), pick({"", "  ", "\t"}),
                      pick({key, toUpper(key), toLower(key)}), pick({":", ":\t\t", " = "}), quote);
      const std::string tail = fmt::format("{}{}{}", quote, pick({"", "\t", " # 1.9.12"}), ending);
      before.append(lead).append(old).append(tail);
      after.append(lead).append(fresh).append(tail);
    }
    RC_ASSERT(Meta(before, "META").textWith({"1.10.0", "0pre1"}) == after);
  }));
}

}  // namespace
}  // namespace berth::test
