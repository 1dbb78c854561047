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
  EXPECT_EQ(berth({"check", "good"}), "1 passed, 0 failed");
  EXPECT_THAT(refusal({"check", "ugly"}), HasSubstr("no check 'ugly'"));
}

TEST_F(CheckCommand, NoChecksIsNoPass) {
  commitVersion("1.0", "1");
  EXPECT_THAT(refusal({"check"}), HasSubstr("has no checks"));
}

}  // namespace
}  // namespace berth::test
