#include "daemons/scheduler/policy/fair_share.hpp"
#include "tests/daemons/policy/world.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

const std::string kOneCpu = "NodeName=n CPUs=1\nPartitionName=p Nodes=n\n";

ShareView shareOf(World& world, const std::string& name) {
  const auto shares = std::get<PolicyView>(world.call(DescribePolicy{DescribePolicy::Part::kShares})).shares;
  const auto found = std::ranges::find(shares, name, &ShareView::name);
  return found == shares.end() ? ShareView() : *found;
}

TEST(FairShare, DecaysAsInMaui) {
  const Settings settings = Config::parse("FSInterval=100 FSDepth=4 FSDecay=0.5", "").settings;
  sched::Ledger used(settings);
  sched::Ledger delivered(settings);
  Time start = 1400;
  for (const auto& [own, all] : {std::pair(60, 110), {0, 125}, {10, 100}, {50, 150}, {999, 999}}) {
    used.charge({start, start + 1}, own);
    delivered.charge({start, start + 1}, all);
    start -= 100;
  }
  const auto shortfall = [&](double percent, FairShareTarget::Bound bound) {
    return sched::shortfall({percent, bound}, used.decayed(1450), delivered.decayed(1450));
  };
  using enum FairShareTarget::Bound;
  EXPECT_NEAR(shortfall(0, kNone), -31.792, 0.001);
  EXPECT_NEAR(shortfall(50, kFloor), 18.208, 0.001);
  EXPECT_EQ(shortfall(25, kFloor), 0);
  EXPECT_NEAR(shortfall(25, kCeiling), -6.792, 0.001);
  EXPECT_EQ(shortfall(50, kCeiling), 0);
  EXPECT_EQ(used.decayed(1800), 0);
}

TEST(FairShare, ByDefaultPutsALightUserFirstAndSurvivesARestart) {
  World world(kOneCpu);
  world.submit("-t10", "ann");
  world.submit("-t10", "ann");
  const JobId heavy = world.submit("-t10", "ann");
  world.pass(900);
  const JobId light = world.submit("-t10", "bob");
  EXPECT_EQ(shareOf(world, "ann").usage, 900);
  world.restart();
  EXPECT_EQ(shareOf(world, "ann").usage, 900);
  world.pass(3600);
  EXPECT_EQ(world.startOf(light), 1200);
  EXPECT_EQ(world.startOf(heavy), 1800);
  controller::reconfigure(world.cluster(), *world.cluster().config);
  EXPECT_EQ(shareOf(world, "ann").fraction, 750'000);
  world.pass(Time{15} * 86400);
  EXPECT_EQ(shareOf(world, "ann").usage, 0);
}

TEST(FairShare, CountsForGroupsAndAccountsThatHaveTargets) {
  World world(kOneCpu +
              "FSWeight=500 FSUserWeight=8 FSGroupWeight=2 FSAccountWeight=3\nUserName=DEFAULT FSTarget=25.0\n"
              "GroupName=a FSTarget=40-\nAccountName=x Fairshare=1\nAccountName=y Fairshare=3");
  world.submit("-t30 -Ax", "ann");
  world.submit("-t10 -Ay", "bob");
  world.pass(2400);
  EXPECT_EQ(world.job(world.submit("-Ax -b now+1000days", "ann")).outlook->terms.fairShare,
            500 * ((8 * -50) + (2 * -35) + (3 * -50)));
  EXPECT_EQ(world.job(world.submit("-Ay -b now+1000days", "bea")).outlook->terms.fairShare,
            500 * ((8 * 25) + (3 * 50)));
}

TEST(Priority, IsTheSumOfItsWeightedTerms) {
  World world(
      "NodeName=n[1-2] CPUs=4\nPartitionName=p Nodes=ALL PriorityJobFactor=7\nPriorityBase=100 QueueTimeWeight=2 "
      "FSWeight=0 "
      "XFactorWeight=10 TargetXFactorWeight=400 ProcWeight=3 NodeWeight=-1 PartitionWeight=5 QOSWeight=2 GroupWeight=3 "
      "JobWeight=4\n"
      "QOSName=hi Priority=100 XFTarget=6\nUserName=ann Priority=9 QDEF=hi\nGroupName=a Priority=1000");
  world.submit("-n8", "bob");
  const JobId id = world.submit("-N2 -n6 -t20 --nice=5");
  world.pass(3600);
  const Job job = world.job(id);
  const Terms<int64_t>& terms = job.outlook->terms;
  EXPECT_THAT((std::array{terms.age, terms.expansion, terms.target, terms.size, terms.partition, terms.qos, terms.party,
                          terms.job}),
              ElementsAre(120, 40, 100, 16, 35, 200, 3009, -20));
  EXPECT_EQ(job.priority, 3600);
  world.pass(2400);
  EXPECT_EQ(world.job(id).priority, 1'000'000'000);
}

TEST(Priority, LetsAShortJobOvertakeByItsExpansionFactor) {
  World world(kOneCpu + "XFactorWeight=10");
  world.submit("-t60");
  const JobId slow = world.submit("-t600");
  world.pass(600);
  const JobId quick = world.submit("-t5");
  world.pass(4000);
  EXPECT_EQ(world.startOf(quick), 3600);
  EXPECT_EQ(world.startOf(slow), 3900);
}

// One job has 4 of the 10 CPUs for an hour, and the next in line needs all.
std::vector<Time> startsUnder(const std::string& settings) {
  World world("NodeName=n[1-5] CPUs=2\nPartitionName=p Nodes=ALL State=DOWN\n" + settings);
  std::vector<JobId> ids;
  for (const char* flags : {"-n4 -t60", "-n10 -t10", "-n1 -t61", "-n3 -t50", "-n4 -t45", "-n5 -t55"}) {
    ids.push_back(world.submit(flags));
  }
  world.update("PartitionName=p State=UP");
  world.pass(20000);
  std::vector<Time> minutes(ids.size());
  std::ranges::transform(ids, minutes.begin(), [&](JobId id) { return world.startOf(id) / 60; });
  return minutes;
}

TEST(Backfill, FillsTheGapByItsPolicyAndDelaysNoReservation) {
  EXPECT_THAT(startsUnder(""), ElementsAre(0, 60, 70, 0, 70, 70));
  EXPECT_THAT(startsUnder("BackfillPolicy=BESTFIT"), ElementsAre(0, 60, 70, 70, 70, 0));
  EXPECT_THAT(startsUnder("BackfillPolicy=SHORTEST"), ElementsAre(0, 60, 70, 70, 0, 70));
  EXPECT_THAT(startsUnder("BackfillPolicy=NONE"), ElementsAre(0, 60, 70, 70, 70, 115));
}

TEST(Backfill, ProtectsAsManyJobsAsTheDepthSays) {
  for (const auto& [depth, expected] : {std::pair(1, 0), {2, 90 * 60}}) {
    World world(fmt::format("NodeName=n CPUs=4\nPartitionName=p Nodes=n\nReservationDepth={}", depth));
    for (const char* flags : {"-n3 -t60", "-n2 -t20", "-n4 -t10"}) {
      world.submit(flags);
    }
    const JobId small = world.submit("-t200");
    world.pass(20000);
    EXPECT_EQ(world.startOf(small), expected);
  }
}

TEST(Backfill, LetsNoJobWithoutALimitPassOneThatWaitsForSuch) {
  World world("NodeName=n CPUs=2\nPartitionName=p Nodes=n");
  world.submit("", "ann", 100);
  const JobId wide = world.submit("-n2", "ann", 100);
  EXPECT_EQ(world.state(world.submit("", "ann", 100)), "Priority");
  EXPECT_THAT(world.why(wide), HasSubstr("no start time, because it waits for jobs that have no time limit"));
  world.pass(1000);
  EXPECT_EQ(world.startOf(wide), 100);
}

TEST(BeginTime, LeavesNoAlarmBehindWhenItMovesOrItsJobGoes) {
  World world(kOneCpu);
  const JobId id = world.submit("-b now+1000days");
  world.update(fmt::format("JobId={} StartTime=now+2000days", id));
  EXPECT_THAT(world.cluster().jobAlarms, ElementsAre(std::pair(world.job(id).begin, id)));
  world.call(Cancel{{{{id}}}});
  EXPECT_TRUE(world.cluster().jobAlarms.empty());
}

TEST(Dependencies, OfCancelledJobsDoNotPileUp) {
  World world(kOneCpu);
  const JobId first = world.submit("-t 10");
  const JobId last = world.submit(fmt::format("-d afterany:{}", first));
  for (int i = 0; i < 100; ++i) {
    world.call(Cancel{{{{world.submit(fmt::format("-d afterok:{0},after:{0}+9999", first))}}}});
  }
  EXPECT_LE(world.cluster().dependents.begin()->second.size(), 3);
  EXPECT_LE(world.cluster().jobAlarms.size(), 2);
  world.pass(600);
  EXPECT_EQ(world.startOf(last), 600);
}

TEST(Forecast, ComesTrueIfJobsRunToTheirLimits) {
  World world("NodeName=n[1-3] CPUs=2\nPartitionName=p Nodes=ALL\nLicenses=l:1");
  std::map<JobId, Time> expected;
  for (const char* flags : {"-n6 -t10", "-n4 -t20", "-n6 -t5", "-n2 -t15 -Ll", "-n1 -t30 -Ll", "-n3 -t7"}) {
    const JobId id = world.submit(flags);
    expected[id] = std::max<Time>(world.job(id).outlook ? world.job(id).outlook->start - kMonday : 0, 0);
    EXPECT_THAT(world.why(id), HasSubstr(formatTime(kMonday + expected[id])));
  }
  world.pass(20000);
  for (const auto& [id, start] : expected) {
    EXPECT_EQ(world.startOf(id), start) << id;
  }
}

}  // namespace
}  // namespace berth::test
