#include "daemons/scheduler/policy/accounts.hpp"
#include "tests/daemons/policy/world.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

const std::string kNodes = "NodeName=n[1-4] CPUs=4 RealMemory=400 Gres=gpu:2\nPartitionName=p Nodes=ALL\n";

void expectRefusal(World& world, const std::string& flags, const std::string& user, const std::string& message) {
  EXPECT_THAT([&] { world.submit(flags, user); }, ThrowsMessage<Error>(HasSubstr(message))) << flags;
}

TEST(Limits, HoldJobsBackAndSayWhich) {
  for (const auto& [line, other, reason, name] :
       {std::tuple("UserName=DEFAULT MaxJobs=1", "RUNNING", "AssocMaxJobsLimit", "MaxJobs of user ann is 1"),
        {"GroupName=a GrpJobs=1", "AssocGrpJobsLimit", "AssocGrpJobsLimit", "GrpJobs of group a"},
        {"AccountName=x GrpTRES=cpu=3", "AssocGrpCpuLimit", "AssocGrpCpuLimit",
         "GrpCPUs of account x is 3, with 2 in use, and it needs 2"},
        {"AccountName=x MaxGPUsPerUser=1", "RUNNING", "AssocGrpGRES", "MaxGPUsPerUser of account x"},
        {"QOSName=normal MaxTRESPerUser=cpu=2,gres/gpu=9", "RUNNING", "QOSMaxCpuPerUserLimit",
         "MaxCPUsPerUser of QOS normal"},
        {"QOSName=normal GrpGPUs=1", "QOSGrpGRES", "QOSGrpGRES", "GrpGPUs of QOS normal"}}) {
    World world(kNodes + line);
    const std::string flags = "-c2 -G1 -t10 -Ax";
    world.submit(flags);
    const JobId second = world.submit(flags);
    EXPECT_EQ(world.state(second), reason);
    EXPECT_THAT(world.why(second), HasSubstr(name));
    EXPECT_EQ(world.state(world.submit(flags, "abe")), other) << line;
    world.pass(2000);
    EXPECT_GE(world.startOf(second), 600);
  }
}

TEST(Limits, RefuseWhatCouldNeverRunOrIsOneTooMany) {
  World world(kNodes + "UserName=ann MaxSubmitJobs=3 MaxCPUsPerUser=6 MaxWall=60 MaxTRES=gres/gpu=2\nLicenses=l:2");
  expectRefusal(world, "-n7", "ann", "MaxCPUsPerUser of user ann is 6, and the job would make it 7");
  expectRefusal(world, "-N2 --exclusive", "ann", "would make it 8");
  expectRefusal(world, "-G3", "ann", "MaxGPUsPerJob of user ann is 2");
  expectRefusal(world, "-t61", "ann", "MaxWall of user ann is 01:00:00");
  expectRefusal(world, "-a1-4", "ann", "MaxSubmitJobs of user ann is 3");
  expectRefusal(world, "-Ll:3", "ann", "a job can have 2 of l");
  EXPECT_EQ(world.job(world.submit("-a1-3 -c4")).request->timeLimit, 3600);
  world.restart();
  expectRefusal(world, "", "ann", "would make it 4");
  world.pass(3600);
  world.submit("");
}

TEST(Limits, ChangeAtOnceAndSpareAnExemptQos) {
  World world(kNodes + "QOSName=hi Exempt=Jobs\nUserName=ann MaxJobs=0 QOS=normal,hi");
  const JobId paused = world.submit("");
  EXPECT_EQ(world.state(world.submit("-qhi")), "RUNNING");
  EXPECT_EQ(world.state(paused), "AssocMaxJobsLimit");
  world.setParty(PartyKind::kUser, "ann", "MaxJobs=2");
  EXPECT_EQ(world.state(paused), "RUNNING");
  const JobId third = world.submit("");
  world.restart();
  EXPECT_EQ(world.state(third), "AssocMaxJobsLimit");
  world.setParty(PartyKind::kUser, "ann", "MaxJobs=-1");
  EXPECT_EQ(world.state(third), "RUNNING");
}

TEST(Limits, AreKeptForAPlannedJobOnlyFromItsStart) {
  World world(kNodes + "UserName=ann MaxJobs=1");
  world.reserve("ReservationName=r StartTime=now+2days Duration=60 NodeCnt=1 Users=ann");
  const JobId planned = world.submit("--reservation=r -t10");
  const JobId tooLong = world.submit("-t3-0");
  const JobId quick = world.submit("-t10");
  world.pass(Time{3} * 86400);
  EXPECT_EQ(world.startOf(quick), 0);
  EXPECT_EQ(world.startOf(planned), 2 * 86400);
  EXPECT_GT(world.startOf(tooLong), 2 * 86400);
}

TEST(Limits, OnOneJobHoldWhileItsSmallNodeIsDrained) {
  World world("NodeName=small CPUs=2\nNodeName=large CPUs=4\nPartitionName=p Nodes=ALL\nUserName=ann MaxTRES=cpu=2");
  world.update("NodeName=small State=DRAIN Reason=test");
  const JobId id = world.submit("--exclusive");
  EXPECT_EQ(world.state(world.submit("", "bob")), "RUNNING");
  world.update("NodeName=small State=RESUME");
  EXPECT_EQ(world.nodes(id), "small");
}

TEST(Accounts, GiveDefaultsAndRefuseWhatIsNotAllowed) {
  World world(kNodes +
              "QOSName=hi\nQOSName=low\nQOSName=top\nAccountName=x\nAccountName=y DefaultQOS=low\n"
              "GroupName=s QLIST=hi,low QDEF=hi\nUserName=ann Account=x,y");
  const auto chosen = [&](const std::string& flags, const std::string& user) {
    const Job job = world.job(world.submit(flags, user));
    return job.request->account + "/" + job.request->qosName();
  };
  EXPECT_EQ(chosen("", "ann"), "x/normal");
  EXPECT_EQ(chosen("-Ay", "ann"), "y/low");
  EXPECT_EQ(chosen("-Aown", "sam"), "own/hi");
  EXPECT_EQ(chosen("-qlow", "sam"), "/low");
  expectRefusal(world, "-Aown", "ann", "ann has only x, y");
  expectRefusal(world, "-Ax", "bob", "bob has no account");
  expectRefusal(world, "-qtop", "bob", "bob may have only normal");
  expectRefusal(world, "-qnormal", "sam", "sam may have only hi, low");
  const JobId held = world.submit("-H", "bob");
  EXPECT_THROW(world.call(ChangeJobs{{{held}}, ChangeJobs::Action::kUpdate, {.qos = "top"}}, "bob"), Error);
  EXPECT_THROW(
      world.call(ChangeParties{ChangeParties::Action::kModify, {{PartyKind::kUser, "bob", {"QOS+=top"}}}}, "bob"),
      Error);
  EXPECT_THAT([&] { world.setParty(PartyKind::kUser, "bob", "QOS+=none"); },
              ThrowsMessage<Error>(HasSubstr("not defined")));
  world.setParty(PartyKind::kQos, "hi", "Preempt=low");
  EXPECT_THAT([&] { world.setParty(PartyKind::kQos, "low", "Preempt=hi"); },
              ThrowsMessage<Error>(HasSubstr("would preempt itself")));
}

TEST(Accounts, ThatAreForgottenLeaveNoGatesBehind) {
  const Config config = Config::parse(kNodes + "AccountName=DEFAULT GrpJobs=1", "");
  sched::Accounts accounts(config.settings, config.parties);
  sched::Payer& busy = accounts.payerOf({.account = "busy"});
  accounts.use(busy, {1, 1}, 1);
  for (int i = 0; i < 10'000; ++i) {
    accounts.payerOf({.account = std::to_string(i)});
  }
  EXPECT_EQ(accounts.gateCount(), 10'001);
  accounts.prune(kMonday);
  EXPECT_EQ(accounts.gateCount(), 1);
  EXPECT_EQ(busy.gates.at(0)->used, 1);
}

TEST(Licenses, ComeFromThePoolOrTheInstanceOfTheNode) {
  World world(kNodes + "Licenses=all:3\nLicenseName=r Count=10 Nodes=n[1-2]\nLicenseName=r Count=10 Nodes=n3");
  EXPECT_EQ(world.nodes(world.submit("-Lr:6 -t10")), "n1");
  EXPECT_EQ(world.nodes(world.submit("-Lr:6,all:2 -t20")), "n3");
  EXPECT_EQ(world.nodes(world.submit("-N3 -Lr:4 -t5")), "n[1-3]");
  const JobId local = world.submit("-Lr:5 -t5");
  const JobId pooled = world.submit("-Lall:2 -t5");
  EXPECT_EQ(world.state(local), "Licenses");
  EXPECT_THAT(world.why(pooled), HasSubstr("2 of all, which has 1 free"));
  expectRefusal(world, "-Lr -wn4", "ann", "Invalid license specification");
  world.restart();
  world.pass(2000);
  EXPECT_EQ(world.startOf(local), 600);
  EXPECT_EQ(world.startOf(pooled), 1200);
  EXPECT_THAT([] { Config::parse(kNodes + "LicenseName=r Count=1 Nodes=n[1-2]\nLicenseName=R Count=1 Nodes=n2", "f"); },
              ThrowsMessage<Error>(HasSubstr("f:4: n2 would be in two instances")));
}

TEST(LoadThresholds, CloseANodeUntilItIsCalmAgain) {
  World world("NodeName=n CPUs=4 MaxLoad=3 IdealLoad=1.5 MinFreeMemory=100\nPartitionName=p Nodes=n");
  const auto isOpenAt = [&](uint64_t load, Megabytes memory) {
    onNodeMessage(world.cluster(), world.cluster().nodes[0], Vitals{"", load, memory});
    const bool hasStarted = world.state(world.submit("-t1")) == "RUNNING";
    world.call(Cancel{{.accounts = {""}}});
    return hasStarted;
  };
  EXPECT_THAT((std::array{isOpenAt(300, 100), isOpenAt(301, 100), isOpenAt(200, 100), isOpenAt(150, 100),
                          isOpenAt(200, 100), isOpenAt(0, 99)}),
              ElementsAre(true, false, false, true, true, false));
}

}  // namespace
}  // namespace berth::test
