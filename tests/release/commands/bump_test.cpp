#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using BumpCommand = Scratch;

TEST_F(BumpCommand, DraftsNewsFromTheCommitsSinceTheLastTag) {
  put("repo/code.c", "1");
  commitVersion("2.6.7", "1");
  berth({"tag"});
  put("repo/code.c", "2");
  commit("Fix the queue\n\nThe body stays out.");
  put("repo/META", "# Keep me\n  Name:\tdemo\n  Micro:\t7 # and me\n  Version:\t2.6.7\n");
  commit("Lay out META");
  put("repo/code.c", "3");
  commit("Add 100% $(more) {}");
  git({"tag", "not-a-release"});

  berth({"bump", "micro", "--dry-run"});
  EXPECT_EQ(git({"status", "--porcelain"}), "");
  berth({"bump", "micro"});
  EXPECT_EQ(get("repo/META"), "# Keep me\n  Name:\tdemo\n  Micro:\t8 # and me\n  Version:\t2.6.8\n");
  EXPECT_EQ(get("repo/NEWS"),
            "* Changes in demo 2.6.8\n -- Fix the queue\n -- Add 100% $(more) {}\n\n"
            "* Changes in demo 2.6.7-1\n -- Something is new.\n");
}

TEST_F(BumpCommand, EachBumpOfACycleCanBeTaggedAndBuilt) {
  put("repo/META", "Name: demo\nVersion: 2.6.7\n");
  commit();
  std::vector<std::string> tags;
  for (const char* words : {"minor pre", "pre", "rc", "final", "rebuild", "major"}) {
    berth(Arguments{"bump"} + split(words, ' '));
    commit();
    tags.push_back(berth({"tag"}));
    EXPECT_EQ(shipped(tarball({"--nosnapshot"}), "META"), get("repo/META"));
  }
  EXPECT_THAT(tags, ElementsAre("demo-2-7-0-0pre1", "demo-2-7-0-0pre2", "demo-2-7-0-0rc1", "demo-2-7-0-1",
                                "demo-2-7-0-2", "demo-3-0-0-1"));
}

TEST_F(BumpCommand, ASecondBumpRepeatsNoEntry) {
  commitVersion("1.0", "1");
  berth({"tag"});
  put("repo/code.c", "");
  commit("Fix the queue");
  berth({"bump", "pre"});
  berth({"bump", "rc"});
  EXPECT_EQ(get("repo/NEWS").find("Fix the queue"), get("repo/NEWS").rfind("Fix the queue"));
}

TEST_F(BumpCommand, ASectionThatIsAlreadyWrittenStays) {
  put("repo/berth-build.toml", "news = 'log/{name}-{major}.{minor}.md'");
  put("repo/log/demo-1.1.md", "## Changes in 1.1\n\n* By hand.\n");
  commitVersion("1.0", "1");
  berth({"bump", "minor"});
  EXPECT_EQ(git({"status", "--porcelain"}), " M META");
}

TEST_F(BumpCommand, ARefusalChangesNothing) {
  commitVersion("1.0", "0rc1");
  EXPECT_THAT(refusal({"bump", "pre"}), HasSubstr("would sort below"));
  EXPECT_THAT(refusal({"--dry-run", "bump", "final"}), HasSubstr("put the options after 'bump'"));
  EXPECT_EQ(git({"status", "--porcelain"}), "");
}

}  // namespace
}  // namespace berth::test
