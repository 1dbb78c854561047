#include "daemons/simulator/page.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using namespace simulator;

Result replayUnder(const Trace& trace, const std::string& lines) {
  return replay(trace, Config::parse(nodesOf(trace) + "\nPartitionName=p Nodes=ALL\nTimeLimitUnit=1\n" + lines, ""));
}

// Job 3 fits beside job 1, and ends before job 2 can start. Job 4 would delay it.
constexpr std::string_view kTrace =
    "; MaxNodes: 2\n; MaxProcs: 4\n"
    "1 0 0 100 3 -1 -1 3 200 -1 1 1 1 -1 -1 -1 -1 -1\n"
    "2 10 0 50 4 -1 -1 -1 50 -1 1 2 1 -1 -1 -1 -1 -1\n"
    "3 20 0 5 1 -1 -1 1 60 -1 1 1 1 -1 -1 -1 -1 -1\n"
    "4 30 0 900 1 -1 -1 1 250 -1 1 1 1 -1 -1 -1 -1 -1\n"
    "5 30 0 0 1 -1 -1 1 60 -1 1 1 1 -1 -1 -1 -1 -1\n"
    "6 30 0 9 1 -1 -1 1 -1 -1 1 1 1 -1 -1 -1 -1 -1\n"
    "7 30 0 9 5 -1 -1 5 60 -1 1 1 1 -1 -1 -1 -1 -1\n"
    "8 thirty\n";

TEST(Replay, GivesTheFiguresThatAreWorkedOutByHand) {
  const Result result = replayUnder(Trace::parse(kTrace, ""), "SchedulerPolicy=easy");
  EXPECT_EQ(result.outcomes.size(), 4);
  EXPECT_EQ(result.maxWait, 120);
  EXPECT_DOUBLE_EQ(result.meanWait, (90 + 120) / 4.0);
  EXPECT_DOUBLE_EQ(result.meanSlowdown, (1 + (140 / 50.0) + 1 + (370 / 250.0)) / 4);
  EXPECT_DOUBLE_EQ(result.utilization, (300 + 200 + 5 + 250) / 4.0 / 400);
  EXPECT_EQ(result.skipped, (Skipped{{"its run time is not positive", 1},
                                     {"its estimate is not positive", 1},
                                     {"it is not a whole row of numbers", 1},
                                     {"it was refused: Requested node configuration is not available", 1}}));
}

TEST(Replay, FollowsTheConfiguration) {
  const Trace trace = Trace::parse(kTrace, "");
  EXPECT_EQ(replayUnder(trace, "BackfillPolicy=NONE FSWeight=0").maxWait, 130);
  EXPECT_EQ(replayUnder(trace, "UserName=user2 MaxJobs=0").skipped.at("it could never start"), 1);
  EXPECT_THAT(comparisonPage("<b>", trace, {replayUnder(trace, "")}),
              AllOf(HasSubstr("&lt;b&gt;"), HasSubstr("<svg"), Not(HasSubstr("nan"))));
  Trace queued = trace;
  queued.jobs[1].queue = 2;
  EXPECT_EQ(replayUnder(queued, "QOSName=queue2 Preempt=normal").preemptions, 1);
  EXPECT_THROW(Trace::parse("; only a comment\n", "trace"), Error);
}

TEST(Replay, NeverShowsThePolicyHowLongAJobWillRun) {
  Trace trace{.start = 1'000'000, .cpus = 4};
  for (uint64_t i = 0; i < 40; ++i) {
    trace.jobs.push_back(
        {static_cast<Time>(i), 500 + (i * 37 % 400), 1000 + (i * 91 % 3000), 1 + (i % 4), static_cast<int64_t>(i % 3)});
  }
  const Result before = replayUnder(trace, "SchedulerPolicy=responsive");
  // A job's own start cannot depend on its run time.
  for (const size_t changed : {7U, 22U, 39U}) {
    Trace other = trace;
    other.jobs[changed].run = 1;
    const auto waitOf = [&](const Result& result) {
      return std::ranges::find(result.outcomes, static_cast<Time>(changed), &Replayed::submitted)->wait;
    };
    EXPECT_EQ(waitOf(replayUnder(other, "SchedulerPolicy=responsive")), waitOf(before));
  }
}

TEST(Replay, GivesThePublishedFiguresForKthSp2) {
  const fs::path file = fs::path(variable(userEnvironment(), "BERTH_SAMPLES")) / "swf/KTH-SP2.swf";
  if (!fs::exists(file)) {
    GTEST_SKIP() << "BERTH_SAMPLES has no swf/KTH-SP2.swf";
  }
  const Trace trace = Trace::load(file);
  const Result easy = replayUnder(trace, "SchedulerPolicy=easy");
  const Result responsive = replayUnder(trace, "SchedulerPolicy=responsive");
  EXPECT_EQ(easy.outcomes.size(), 28481);
  EXPECT_NEAR(easy.meanSlowdown, 92.58, 0.92);
  EXPECT_NEAR(replayUnder(trace, "SchedulerPolicy=sjbf").meanSlowdown, 69.41, 0.69);
  EXPECT_LE(responsive.meanSlowdown, 46);
  EXPECT_LE(responsive.maxWait, easy.maxWait * 13 / 10);
}

}  // namespace
}  // namespace berth::test
