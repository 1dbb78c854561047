#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using CheckCommand = Scratch;

TEST_F(CheckCommand, RunsEveryCheckAndReportsEach) {
  put("repo/berth-build.toml",
      "[[check]]\nname = 'bad'\nrun = ['ls', 'absent']\n[[check]]\nname = 'good'\nrun = ['touch', 'ran']\n");
  commitVersion("1.0", "1");
  EXPECT_THAT(refusal({"check"}), AllOf(HasSubstr("bad ... failed"), HasSubstr("cannot access 'absent'"),
                                        HasSubstr("these checks failed:\n  bad\nRun")));
  EXPECT_TRUE(fs::exists(at("repo/ran")));
  EXPECT_EQ(berth({"check", "good"}), "passed   good\n1 passed, 0 failed");
  EXPECT_THAT(berth({"check", "--list", "--json", "good"}),
              AllOf(HasSubstr(R"("name": "good")"), Not(HasSubstr("bad"))));
  EXPECT_THAT(refusal({"check", "ugly"}), HasSubstr("no check 'ugly'"));
}

TEST_F(CheckCommand, ApiNumbersHaveToFollowTheInterface) {
  const auto change = [&](const std::string& header, const std::string& numbers) {
    put("repo/api.h", header);
    put("repo/META", "Name: demo\nVersion: 2.0\n" + numbers);
    commit();
  };
  put("repo/berth-build.toml", "[[check]]\nname = 'api'\nbuilt-in = 'api-numbers'\nfiles = ['*.h']\n");
  commitVersion("1.0", "1");
  EXPECT_THAT(refusal({"check"}), HasSubstr("nothing in HEAD fits"));
  put("repo/api.h", "int f(int);\n");
  commit();
  berth({"tag"});
  change("// Why.\nint f( int );\n", "API_CURRENT: 0\nAPI_AGE: 0\nAPI_REVISION: 1\n");
  EXPECT_THAT(berth({"check"}), HasSubstr("has not changed since demo-1-0-1"));
  change("int f(long);\n", "API_CURRENT: 0\nAPI_AGE: 0\nAPI_REVISION: 1\n");
  EXPECT_THAT(refusal({"check"}), HasSubstr("  api.h\nIn META, set API_CURRENT to 1"));
  change("int f(long);\n", "API_CURRENT: 1\nAPI_AGE: 0\nAPI_REVISION: 0\n");
  berth({"check"});
}

TEST_F(CheckCommand, WithNoSiteTheFixesAreSkippedAndNotPassed) {
  put("repo/berth-build.toml", "[[check]]\nname = 'fixes'\nbuilt-in = 'published-fixes'\n");
  commitVersion("1.0", "1");
  EXPECT_THAT(berth({"check"}), HasSubstr("0 passed, 0 failed, 1 skipped"));
}

TEST_F(CheckCommand, NoChecksIsNoPass) {
  commitVersion("1.0", "1");
  EXPECT_THAT(refusal({"check"}), HasSubstr("has no checks"));
}

}  // namespace
}  // namespace berth::test
