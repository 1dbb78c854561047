#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

class TagCommand : public Scratch {
 protected:
  TagCommand() {
    put("repo/src/code.c", "1");
    commitVersion("2.6.7", "1");
  }

  // Also checks that no tag was made.
  [[nodiscard]] std::string refusedTag(const Arguments& options = {}) const {
    const std::string before = git({"tag"});
    std::string message = refusal(Arguments{"tag"} + options);
    EXPECT_EQ(git({"tag"}), before);
    return message;
  }
};

TEST_F(TagCommand, MakesAnAnnotatedTagThatHoldsTheNews) {
  put("repo/scratch.txt", "untracked files do not matter");
  berth({"tag", "--dry-run"});
  EXPECT_EQ(git({"tag"}), "");
  EXPECT_EQ(berth({"tag"}), "demo-2-6-7-1");
  EXPECT_THAT(git({"cat-file", "tag", "demo-2-6-7-1"}), HasSubstr("demo 2.6.7-1\n\n -- Something is new."));
}

TEST_F(TagCommand, FollowsTheProjectsPattern) {
  put("repo/berth-build.toml", "tag = 'v{version}'");
  commit();
  EXPECT_EQ(berth({"tag"}), "v2.6.7");
  commitVersion("2.7.0", "0rc1");
  EXPECT_THAT(refusedTag(), HasSubstr("add {-release}"));
  put("repo/berth-build.toml", "tag = 'v{version}{-release}'");
  commit();
  EXPECT_EQ(berth({"tag"}), "v2.7.0-0rc1");
}

TEST_F(TagCommand, RefusesADirtyTree) {
  put("repo/src/code.c", "2");
  EXPECT_THAT(refusedTag(), HasSubstr("\n  src/code.c\n"));
}

TEST_F(TagCommand, RefusesInconsistentMeta) {
  put("repo/META", get("repo/META") + "Minor: 5\n");
  commit();
  EXPECT_THAT(refusedTag(), HasSubstr("META:4: Minor"));
}

TEST_F(TagCommand, RefusesAVersionWithNoNews) {
  put("repo/META", "Name: demo\nVersion: 2.6.8\n");
  commit();
  EXPECT_THAT(refusedTag(),
              HasSubstr("NEWS has no section for 2.6.8-1; commit one under the heading `* Changes in demo 2.6.8`"));
  put("repo/NEWS", "* Changes in demo 2.6.8\n\n" + get("repo/NEWS"));
  commit();
  EXPECT_THAT(refusedTag(), HasSubstr("section for 2.6.8-1 is empty"));
}

TEST_F(TagCommand, RefusesAnExistingTagInAnySpelling) {
  git({"tag", "demo-2.6.7"});
  EXPECT_THAT(refusedTag(), HasSubstr("tagged already, as demo-2.6.7"));
}

TEST_F(TagCommand, TheVersionHasToRiseOnThisBranchOnly) {
  berth({"tag"});
  git({"branch", "maintenance"});
  commitVersion("2.10.0", "1");
  berth({"tag"});
  for (const auto& [version, release] : {std::pair{"2.9.0", "1"}, std::pair{"2.10.0", "0rc1"}}) {
    commitVersion(version, release);
    EXPECT_THAT(refusedTag(), HasSubstr("is not above 2.10.0-1, the last release on this branch"));
  }
  git({"checkout", "maintenance"});
  commitVersion("2.6.8", "1");
  EXPECT_EQ(berth({"tag"}), "demo-2-6-8-1");
}

TEST_F(TagCommand, ARebuildMayNotChangeCode) {
  berth({"tag"});
  for (const char* path : {"demo.spec", "doc/guide.html", "debian/rules", "src/tool.1", "etc/demo.conf.example"}) {
    put(fs::path("repo") / path, "new");
  }
  commitVersion("2.6.7", "2");
  EXPECT_EQ(berth({"tag"}), "demo-2-6-7-2");

  git({"mv", "src/code.c", "doc/code.c"});
  put("repo/CMakeLists.txt", "");
  commitVersion("2.6.7", "3");
  EXPECT_THAT(refusedTag(),
              HasSubstr("code changed since demo-2-6-7-2:\n  CMakeLists.txt\n  doc/code.c\n  src/code.c\n"));
  put("repo/berth-build.toml", "rebuild-may-change = ['*.c', '*.txt']");
  commit();
  EXPECT_EQ(berth({"tag"}), "demo-2-6-7-3");
}

TEST_F(TagCommand, RefusesAShallowClone) {
  commit();
  git({"clone", "--depth=1", "file://" + at("repo").native(), "shallow"}, ".");
  EXPECT_THAT(refusal({"tag"}, "shallow"), HasSubstr("--unshallow"));
}

TEST_F(TagCommand, PushesThisTagAloneThroughTheUsersSsh) {
  EXPECT_THAT(refusedTag({"--push"}), HasSubstr("no remote"));
  git({"init", "--bare", "server.git"}, ".");
  git({"remote", "add", "origin", "server:" + at("server.git").native()});
  git({"tag", "-a", "-m", "private", "private"});
  environment["GIT_SSH_VARIANT"] = "simple";
  environment["GIT_SSH"] = at("ssh");

  put("ssh", "#!/bin/sh\necho 'Permission denied (publickey).' >&2; exit 255\n", true);
  EXPECT_THAT(refusedTag({"--push"}), HasSubstr("Permission denied"));
  put("ssh", "#!/bin/sh\nexec sh -c \"$2\"\n", true);
  berth({"tag", "--push"});
  EXPECT_EQ(git({"tag"}, "server.git"), "demo-2-6-7-1");
  EXPECT_EQ(git({"rev-parse", "demo-2-6-7-1"}), git({"rev-parse", "demo-2-6-7-1"}, "server.git"));
}

TEST_F(TagCommand, PushesOverHttpWithTheUsersCredentialHelper) {
  git({"init", "--bare", "server.git"}, ".");
  auto [reading, writing] = File::pipe("pipe");
  const Process server(command({"python3", sourceFolder() / "tests/support/git_http_server.py", "me:secret"}),
                       {.output = &writing});
  writing.close();
  std::string buffer(16, '\0');
  const std::string host = fmt::format("127.0.0.1:{}", trim(reading.read(buffer)));

  git({"remote", "add", "origin", fmt::format("http://me:wrong-secret@{}/server.git", host)});
  EXPECT_THAT(refusedTag({"--push"}), AllOf(HasSubstr("Authentication failed"), Not(HasSubstr("wrong-secret"))));
  git({"remote", "set-url", "origin", fmt::format("http://{}/server.git", host)});
  put("home/.git-credentials", fmt::format("http://me:secret@{}\n", host));
  git({"config", "--global", "credential.helper", "store"});
  berth({"tag", "--push"});
  EXPECT_EQ(git({"tag"}, "server.git"), "demo-2-6-7-1");

  // The same server, as a source with the credentials in its URL.
  fs::remove(at("home/.git-credentials"));
  const Outcome outcome = capture(command({berthBuild(), "-s", fmt::format("http://me:secret@{}/server.git", host),
                                           "-r", "demo-2-6-7-1", "--nosnapshot", "--formats", "tar", "-d", "out"}));
  EXPECT_THAT(outcome.errors + outcome.output + get(find("out", ".json")),
              AllOf(HasSubstr("://***@"), Not(HasSubstr("secret"))));
  EXPECT_THAT(refusal({"-s", fmt::format("http://me:wrong-secret@{}/server.git", host)}), Not(HasSubstr("secret")));
  EXPECT_THAT(list("tmp"), IsEmpty());
}

TEST_F(TagCommand, SignsOnRequest) {
  berth({"tag", "--sign", makeKey()});
  EXPECT_EQ(capture(command({"git", "verify-tag", "demo-2-6-7-1"}, "repo")).status, 0);
}

}  // namespace
}  // namespace berth::test
