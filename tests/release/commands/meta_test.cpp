#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using MetaCommand = Scratch;

TEST_F(MetaCommand, PrintsFieldsAndTheNamesThatFollow) {
  put("repo/META", "Project: demo\nVersion: 2.7.0\nRelease: 0.pre5\nAPI_CURRENT: 26\nAuthor: \"Q\" \\ Co\n");
  EXPECT_EQ(berth({"meta", "name"}), "demo");
  EXPECT_EQ(berth({"meta", "api-current"}), "26");
  EXPECT_EQ(berth({"meta", "tag"}), "demo-2-7-0-0-pre5");
  EXPECT_EQ(berth({"meta", "tarball", "--compression", "xz"}), "demo-2.7.0-0.pre5.tar.xz");
  EXPECT_EQ(berth({"meta", "rpm-version"}), "2.7.0-0.pre5");
  EXPECT_EQ(berth({"meta", "deb-version", "-s", "META"}), "2.7.0-0pre5");
  EXPECT_THAT(berth({"meta", "--json"}), HasSubstr(R"("author": "\"Q\" \\ Co")"));
  EXPECT_THAT(refusal({"meta", "colour"}), HasSubstr("no field 'colour'"));
}

TEST_F(MetaCommand, ReadsACheckoutARevisionAndATarball) {
  commitVersion("1.0", "1");
  const std::string archive = tarball({"--nosnapshot", "-r", "HEAD"});
  EXPECT_EQ(berth({"meta", "--snapshot", "release"}), "1~20140721123000.g" + git({"rev-parse", "--short=8", "HEAD"}));
  put("repo/META", "Name: demo\nVersion: 2.0\n");
  put("repo/src/file", "");
  EXPECT_EQ(berth({"meta", "version"}, "repo/src"), "2.0");
  EXPECT_EQ(berth({"meta", "version", "-r", "HEAD"}), "1.0");
  EXPECT_EQ(berth({"meta", "version", "-s", archive}), "1.0");
}

TEST_F(MetaCommand, ReportsATagThatDisagrees) {
  commitVersion("2.4.2", "1");
  git({"tag", "demo-2-4-3-0"});
  EXPECT_THAT(refusal({"meta"}), HasSubstr("META:2: Version '2.4.2' disagrees with the tag demo-2-4-3-0"));
  berth({"meta", "--tag", "v2.4.2", "-s", "META"});
  git({"tag", "demo-2-4-2-1"});
  EXPECT_EQ(berth({"meta", "tag"}), "demo-2-4-2-1");
  EXPECT_THAT(refusal({"meta", "-r", "demo-2-4-3-0"}), HasSubstr("demo-2-4-3-0:META:2: "));
  EXPECT_THAT(refusal({"meta", "--tag", "demo-2-4-2-3"}), HasSubstr("META:3: Release '1' disagrees"));
}

TEST_F(MetaCommand, BerthsOwnVersionComesFromItsMeta) {
  const auto field = [&](const char* name) {
    put("own.META", readFile(sourceFolder() / "META"));
    return berth({"meta", "-s", "own.META", name}, ".");
  };
  EXPECT_EQ(berth({"--version"}, "."),
            fmt::format("berth-build {}-{} (API {}:{}:{})", field("version"), field("release"), field("api_current"),
                        field("api_revision"), field("api_age")));
}

TEST_F(MetaCommand, FindsTheRealMistakesAmongRealFiles) {
  const std::string samples = variable(userEnvironment(), "BERTH_SAMPLES");
  if (samples.empty()) {
    GTEST_SKIP() << "BERTH_SAMPLES is not set";
  }
  std::map<std::string, std::string> mistakes;
  size_t read = 0;
  for (const fs::path& file : fs::directory_iterator(fs::path(samples) / "meta")) {
    if (file.extension() != ".META") {
      continue;
    }
    // Slurm's samples are named after their tags, where they have one.
    const std::string name = file.stem();
    const bool isTag = name.starts_with("slurm-") && std::ranges::count(name, '-') >= 4;
    const Outcome outcome = capture(
        command(Arguments{berthBuild(), "meta", "-s", file} + (isTag ? Arguments{"--tag", name} : Arguments{})));
    if (outcome.status != 0) {
      mistakes[name] = outcome.errors;
    }
    ++read;
  }
  using testing::ContainsRegex;
  using testing::Pair;
  EXPECT_GE(read, 37);
  EXPECT_THAT(mistakes,
              ElementsAre(Pair("slurm-1-3-16-1", ContainsRegex("META:[0-9]+: Release '3' disagrees with the tag")),
                          Pair("slurm-2-4-3-0", ContainsRegex("META:[0-9]+: Version '2.4.2' disagrees with the tag")),
                          Pair("slurm-2-6-0-0-pre2", HasSubstr("META:14: Release '0-pre2' has a hyphen")),
                          Pair("slurm-6bb53da962", HasSubstr("META:12: Micro '0-pre1' disagrees with Version"))));
}

}  // namespace
}  // namespace berth::test
