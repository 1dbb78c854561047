#include "tests/daemons/policy/world.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

std::string tiers(const std::string& low) {
  return "NodeName=n[1-2] CPUs=4 RealMemory=400\nPartitionName=low Nodes=ALL " + low +
         "\nPartitionName=high Nodes=ALL PriorityTier=2\n";
}

TEST(Preemption, TakesTheFewestAndLatestJobsAndRecordsWhy) {
  World world(tiers("PreemptMode=CANCEL"));
  std::vector<JobId> low;
  for (const char* flags : {"-c4", "-c2", "-c1", "-c1"}) {
    low.push_back(world.submit(flags));
    world.pass(10);
  }
  const JobId high = world.submit("-c2 -phigh");
  EXPECT_THAT(
      (Words{world.state(low[0]), world.state(low[1]), world.state(low[2]), world.state(low[3]), world.state(high)}),
      ElementsAre("RUNNING", "RUNNING", "PREEMPTED", "PREEMPTED", "RUNNING"));
  EXPECT_EQ(world.job(low[2]).run->preemption->by, high);
  EXPECT_EQ(world.state(world.submit("-N2 --exclusive -phigh")), "Resources");
  EXPECT_EQ(world.state(low[0]), "RUNNING") << "since that would not have been enough";
}

TEST(Preemption, GivesGraceOnceAndKeepsThePlaceThroughARestart) {
  World world(tiers("PreemptMode=REQUEUE GraceTime=120"));
  const JobId first = world.submit("-c4 -t60");
  world.pass(1);
  const JobId second = world.submit("-c3 -t60");
  const JobId high = world.submit("-c4 -t10 -phigh");
  const JobId other = world.submit("-t1");
  EXPECT_THAT(world.why(high), HasSubstr("It has preempted other jobs"));
  world.pass(60);
  world.restart();
  EXPECT_EQ(world.state(second), "RUNNING");
  world.pass(60);
  EXPECT_EQ(world.startOf(high), 121);
  EXPECT_EQ(world.startOf(other), -1);
  EXPECT_EQ(world.job(second).restarts, 1);
  world.pass(10000);
  EXPECT_EQ(world.job(first).restarts, 0);
  EXPECT_EQ(world.state(second), "TIMEOUT");
}

TEST(Preemption, LetsAJobFinishWithinItsGrace) {
  World world(tiers("PreemptMode=REQUEUE GraceTime=120"));
  const JobId low = world.submit("-n8", "ann", 100);
  const JobId high = world.submit("-phigh");
  world.pass(200);
  EXPECT_EQ(world.state(low), "COMPLETED");
  EXPECT_EQ(world.startOf(high), 100);
}

TEST(Preemption, MakesWayForAllOfAnArrayAtOnce) {
  World world(tiers("PreemptMode=CANCEL GraceTime=120"));
  world.submit("-a1-8");
  world.submit("-a1-5 -phigh");
  world.pass(120);
  EXPECT_EQ(world.starts.size(), 13);
  EXPECT_EQ(world.cluster().jobs.size(), 8);
}

TEST(Preemption, TakesNoMoreThanAThrottledArrayCanUse) {
  World world(tiers("PreemptMode=CANCEL GraceTime=60"));
  world.submit("-a1-8");
  const JobId array = world.submit("-a1-4%1 -phigh -H");
  for (int task = 1; task < 4; ++task) {
    world.update(fmt::format("JobId={}_{} Comment=apart", array, task));
  }
  world.call(ChangeJobs{{{array}}, ChangeJobs::Action::kRelease});
  world.pass(600);
  EXPECT_EQ(world.cluster().jobs.size(), 7 + 4);
}

TEST(Preemption, SuspendsAJobWhichKeepsItsMemoryAndItsTime) {
  World world(tiers("PreemptMode=SUSPEND,GANG"));
  const JobId low = world.submit("-N2 -n8 --mem=300 -t10", "ann", 500);
  world.pass(100);
  const JobId tooLarge = world.submit("--mem=200 -t5 -phigh");
  EXPECT_EQ(world.state(low), "RUNNING");
  world.call(Cancel{{{{tooLarge}}}});
  const JobId high = world.submit("-c2 --mem=100 -t20 -phigh");
  const JobId bystander = world.submit("--mem=1");
  world.restart();
  EXPECT_THAT((Words{world.state(low), world.state(high), world.state(bystander)}),
              ElementsAre("SUSPENDED", "RUNNING", "Resources"));
  world.pass(2000);
  const Job ended = world.job(low);
  EXPECT_EQ(ended.state, JobState::kCompleted);
  EXPECT_EQ(ended.elapsed(0), 500);
  EXPECT_EQ(ended.ended - kMonday, 1700);
}

TEST(Preemption, GoesByQosAndDoesNotLetTheOlderVictimBackIn) {
  World world(
      "NodeName=n CPUs=2\nPartitionName=p Nodes=n\nQOSName=low Priority=9000\nQOSName=hi Preempt=low\nUserName=DEFAULT "
      "QOS=normal,hi,low");
  const JobId safe = world.submit("");
  const JobId low = world.submit("-qlow");
  world.pass(1000);
  const JobId high = world.submit("-qhi");
  EXPECT_THAT((Words{world.state(safe), world.state(low), world.state(high)}),
              ElementsAre("RUNNING", "Resources", "RUNNING"));
  EXPECT_EQ(world.job(low).restarts, 1);
}

TEST(Preemption, IsOffUnlessItIsConfigured) {
  World world(tiers(""));
  world.submit("-n8 -t10");
  const JobId older = world.submit("-n8 -t10");
  const JobId high = world.submit("-n8 -t10 -phigh");
  world.pass(2000);
  EXPECT_EQ(world.startOf(high), 600);
  EXPECT_EQ(world.startOf(older), 1200);
}

}  // namespace
}  // namespace berth::test
