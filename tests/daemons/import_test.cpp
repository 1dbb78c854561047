#include "daemons/commands/import/translation.hpp"
#include "tests/daemons/policy/world.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using testing::Contains;
using testing::IsEmpty;
using testing::Not;

std::string imported(const std::string& text) {
  return commands::asConfig(
      {commands::translate({"file", text}, [](const std::string& path) { return "KillWait=7 #" + path; })});
}

Words withLabel(const std::string& text, const std::string& label) {
  Words lines = split(text, '\n');
  std::erase_if(lines, [&](const std::string& line) { return !line.starts_with("#   " + label); });
  return lines;
}

constexpr const char* kMaui = R"(SERVERHOST head
# A comment that a mail program has
wrapped.
RMCFG[head] TYPE=PBS
QUEUETIMEWEIGHT 1
FSPOLICY DEDICATEDPS
FSDEPTH 14
FSINTERVAL 1:00:00:00
FSDECAY 0.80
FSWEIGHT 500
FSUSERWEIGHT 8
USERCFG[DEFAULT] FSTARGET=25.0
USERCFG[bob] PRIORITY=100000
backfillpolicy	BESTFIT
RESOURCELIMITPOLICY SWAP:ALWAYS:REQUEUE
)";

TEST(Importing, MauisPriorityIsKept) {
  const std::string text = imported(kMaui);
  EXPECT_THAT(withLabel(text, "unsupported"), IsEmpty());
  World world(text + "NodeName=n CPUs=1 RealMemory=100\nPartitionName=main Nodes=ALL\n");
  world.submit("", "ann", 8000);
  world.submit("", "bob", 2000);
  world.pass(10'000);
  world.update("PartitionName=main State=DOWN");
  const JobId heavy = world.submit("", "ann");
  world.pass(600);
  const JobId light = world.submit("", "bob");
  const JobId idle = world.submit("", "cy");
  world.pass(600);
  // Minutes queued + 500 x 8 x (25 - usage), from 1 up. With no USERWEIGHT, bob's PRIORITY does not count.
  EXPECT_EQ(world.job(heavy).priority, 1);
  EXPECT_NEAR(world.job(light).priority, 10 + (4000 * 5), 1);
  EXPECT_NEAR(world.job(idle).priority, 10 + (4000 * 25), 1);
}

TEST(Importing, MauisQosClassesAndReservations) {
  const std::string text = imported(
      "CREDWEIGHT 2\nQOSWEIGHT 5\nQOSCFG[fast] PRIORITY=9 XFTARGET=4 FLAGS=PREEMPTOR:IGNMAXJOB\nQOSCFG[slow] "
      "FLAGS=PREEMPTEE\n"
      "GROUPCFG[lab] QLIST=fast:slow:other QDEF=fast MAXJOB=3\nCLASSCFG[night] FLAGS=PREEMPTEE\nCLASSCFG[day] "
      "FLAGS=PREEMPTOR\n"
      "SRSTARTTIME[t] 9:00:00\nSRENDTIME[t] 12:00:00\nSRDAYS[t] MON WED\nSRCFG[t] TASKCOUNT=4 MAXTIME=0:20:00\n"
      "SRCFG[u] TASKCOUNT=1 PERIOD=WEEK\nMEMWEIGHT 3\nUSERCFG[ann] MAXPE=4 FSTARGET=5-\n");
  EXPECT_THAT(withLabel(text, "unsupported"),
              ElementsAre(HasSubstr("PERIOD"), HasSubstr("MEMWEIGHT"), HasSubstr("MAXPE")));
  const Config config = Config::parse(text, "out");
  EXPECT_EQ(config.settings.qosWeight, 10);
  EXPECT_EQ(config.settings.fairShareWeight, 0);
  EXPECT_THAT(config.parties.resolve(PartyKind::kQos, "fast").preempts, ElementsAre("slow"));
  EXPECT_TRUE(config.parties.resolve(PartyKind::kQos, "fast").exemptions[kJobs]);
  EXPECT_EQ(config.parties.resolve(PartyKind::kGroup, "lab").total[kJobs], 3);
  EXPECT_EQ(config.partitions.at(0).preemptMode, PreemptMode::kRequeue);
  EXPECT_EQ(config.partitions.at(1).tier, 2);
  EXPECT_EQ(config.reservations.size(), 1);
  const Reservation& standing = config.reservations.at(0);
  EXPECT_EQ(std::tuple(standing.daysText(), standing.clock, standing.duration, standing.maxTime, standing.cpuCount),
            std::tuple("MON,WED", 9 * 3600, 3 * 3600, 1200, 4));
}

TEST(Importing, ShowsNoPasswordOfALineThatItCannotRead) {
  const std::string text =
      imported("SlurmctldHost=head\nNodeName=n1\nPartitionName=p Nodes=ALL\nAccountingStoragePass=very secret\n");
  EXPECT_THAT(text, AllOf(HasSubstr("AccountingStoragePass=..."), Not(HasSubstr("very")), Not(HasSubstr("secret"))));
}

TEST(Importing, SlurmsLinesKeepWhatBerthHas) {
  const std::string text = imported(
      "SlurmctldHost=head(10.0.0.1)\nSlurmctldHost=spare\nAuthType=auth/munge\nStateSaveLocation=/var/spool/slurmctld\n"
      "InactiveLimit=0\nWaitTime=5\nInclude more.conf\nAccountingStoragePass=secret\n"
      "NodeName=n[1-2] CPUs=4 State=UNKNOWN Boards=2 SocketsPerBoard=2 MemSpecLimit=5 \\\n Feature=a\nPartitionName=p "
      "Nodes=ALL "
      "OverSubscribe=FORCE State=DOWN\n");
  EXPECT_THAT(withLabel(text, "unsupported"),
              ElementsAre(HasSubstr("WaitTime"), HasSubstr("MemSpecLimit"), HasSubstr("OverSubscribe")));
  EXPECT_THAT(split(text, '\n'), Contains("NodeName=n[1-2] CPUs=4 Sockets=4 Feature=a"));
  EXPECT_THAT(text, Not(HasSubstr("secret")));
  const Config config = Config::parse(text, "out");
  EXPECT_THAT(config.settings.controllerHosts, ElementsAre("10.0.0.1", "spare"));
  EXPECT_EQ(config.settings.killWait, 7);
  EXPECT_EQ(config.settings.stateFolder, "/var/lib/berth");
  EXPECT_EQ(config.partitions.at(0).state, PartitionState::kDown);
}

TEST(Importing, LsfAndPbs) {
  const std::string lsf =
      imported("LSF_MASTER_LIST=\"a b\"\r\nLSF_LOGDIR=/x\r\nLSB_SKIP_FULL_HOSTS=N\r\nLSB_MAILTO=!U\r\n");
  EXPECT_THAT(withLabel(lsf, "unsupported"), ElementsAre(HasSubstr("LSB_MAILTO")));
  const std::string pbs =
      imported("$clienthost head\n$vnode_per_numa_node TRUE\n$alps_client /bin/apbasil\n$usecp *:/a /a\n$max_load x\n");
  EXPECT_THAT(withLabel(pbs, "unsupported"), ElementsAre(HasSubstr("MaxLoad")));
  EXPECT_THAT(Config::parse(lsf, "out").settings.controllerHosts, ElementsAre("a", "b"));
  const Settings settings = Config::parse(lsf + pbs, "out").settings;
  EXPECT_EQ(std::tuple(settings.skipsFullNodes, settings.isPerNuma, settings.alpsClient),
            std::tuple(false, true, "/bin/apbasil"));
}

}  // namespace
}  // namespace berth::test
