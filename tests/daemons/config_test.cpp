#include "daemons/model/config.hpp"

#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

std::string mistakeIn(const std::string& text) {
  return errorOf(
      [&] { Config::parse(text, "berth.conf", [](const std::string&) { return std::string("Include again"); }); });
}

TEST(Configs, AreReadAsSlurmConfIs) {
  const Config config = Config::parse(
      "\xEF\xBB\xBF# A comment\r\nclustername = \"a b\\#\"\tSlurmdTimeout=7 # more\r\n\r\n"
      "PartitionName=one Nodes=n10,n[1-2] \\\r\n  MaxTime=1-0 Default=yes\r\n"
      "NodeName=DEFAULT RealMemory=2G Features= Weight=3\r\nNodeName=n10 Sockets=2 CoresPerSocket=4 Gres=gpu:A100:2\r\n"
      "include more.conf\r\nPartitionName=two Nodes=ALL",
      "/etc/berth.conf",
      [](const std::string& file) { return std::string(file == "/etc/more.conf" ? "NodeName=n[1-3]" : "?"); });
  EXPECT_EQ(config.settings.clusterName, "a b#");
  EXPECT_EQ(config.settings.nodeTimeout, 7);
  EXPECT_EQ(config.settings.killWait, 30);
  ASSERT_EQ(config.nodes.size(), 4);
  EXPECT_EQ(config.nodes[3].hardware, (Hardware{8, 2, 4, 0, 2048, {{"gpu", "a100", 2}}}));
  EXPECT_EQ(config.nodes[0].weight, 3);
  EXPECT_EQ(config.partitions.at(0).maxTime, 86400);
  EXPECT_EQ(config.partitions.at(1).nodes, "n[1-3,10]");
  EXPECT_TRUE(config.partitions[0].isDefault && !config.partitions[1].isDefault);
}

TEST(Configs, MistakesHaveTheirPlaceAndCause) {
  EXPECT_THAT(mistakeIn("\nKilWait=1"), HasSubstr("berth.conf:2: Berth has no setting KilWait"));
  EXPECT_THAT(mistakeIn("NodeName=a CPUs=many"), HasSubstr("berth.conf:1: CPUs: 'many' is not"));
  EXPECT_THAT(mistakeIn("NodeName=a[1-2]\nNodeName=a2"), HasSubstr("berth.conf:2: a2 is defined twice"));
  EXPECT_THAT(mistakeIn("PartitionName=p Nodes=b\nNodeName=a"), HasSubstr("berth.conf:1: no NodeName line defines b"));
  EXPECT_THAT(mistakeIn("GresTypes=gpu\nNodeName=a Gres=gup:1"), HasSubstr("berth.conf:2: gup is not among"));
  EXPECT_THAT(mistakeIn("ClusterName=a b"), HasSubstr("put a value with spaces in quotes"));
  EXPECT_THAT(mistakeIn("Prolog=prolog.sh"), HasSubstr("full path"));
  EXPECT_THAT(mistakeIn("Include again"), HasSubstr("Include is over its limit"));
  EXPECT_THAT(mistakeIn("NodeName=../a"), HasSubstr("is not a name"));
}

TEST(Configs, ANodeTakesOnlyWhatIsMeantForIt) {
  const Settings local = Config::parse("Epilog=/own", "").settings;
  Words sent = settingsForNodes(Config::parse("KillWait=3 FirstUserId=1", "").settings);
  sent.insert(sent.end(), {"AllowSystemUsers=YES", "FromALaterRelease=1"});
  const Settings settings = settingsOnNode(sent, local);
  EXPECT_EQ(settings.killWait, 3);
  EXPECT_EQ(settings.epilog, "/own");
  EXPECT_EQ(settings.firstUserId, 1000);
  EXPECT_FALSE(settings.allowsSystemUsers);
}

}  // namespace
}  // namespace berth::test
