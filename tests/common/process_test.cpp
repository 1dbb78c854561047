#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

TEST(Processes, ArgumentsStayText) { EXPECT_EQ(outputOf({{"printf", "%s", "$(id); *"}}), "$(id); *"); }

TEST(Processes, LargeInputAndOutputDoNotDeadlock) {
  const std::string input(size_t{8} << 20, 'x');
  EXPECT_EQ(capture({{"cat"}}, input).output.size(), input.size());
}

TEST(Processes, FailuresNameTheirCause) {
  EXPECT_THAT(errorOf([] { outputOf({{"no-such-program"}}); }), HasSubstr("no-such-program: it is not on PATH"));
  EXPECT_THAT(errorOf([] { outputOf({{"sh", "-c", "echo because >&2; exit 3"}}); }),
              AllOf(HasSubstr("status 3"), HasSubstr(":\nbecause")));
  EXPECT_EQ(capture({{"sh", "-c", "kill -9 $$"}}).status, 137);
}

TEST(Processes, WhatAProgramLeavesRunningEndsWithIt) {
  auto [reading, writing] = File::pipe("pipe");
  EXPECT_EQ(Process({{"sh", "-c", "(sleep 100; echo survived) &"}}, {.output = &writing}).wait(), 0);
  writing.close();
  std::string buffer(16, '\0');
  EXPECT_EQ(reading.read(buffer), "");
}

}  // namespace
}  // namespace berth::test
