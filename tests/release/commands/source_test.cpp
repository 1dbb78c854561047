#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

class Sources : public Scratch {
 protected:
  Sources() {
    put("repo/code.c", "released");
    put("repo/tool", "", true);
    fs::create_symlink("tool", at("repo/link"));
    commitVersion("1.0", "1");
  }

  [[nodiscard]] std::string nameOf(const Arguments& arguments = {}, const fs::path& in = "repo") const {
    return fs::path(tarball(arguments, in)).filename();
  }
  [[nodiscard]] std::string hash() const { return git({"rev-parse", "--short=8", "HEAD"}); }
  [[nodiscard]] std::string url() const { return "file://" + at("repo").native(); }
};

TEST_F(Sources, ASnapshotIsBelowItsVersionUntilThatIsTagged) {
  const std::string early = nameOf();
  EXPECT_EQ(early, "demo-1.0-1~20140721123000.g" + hash() + ".tar.bz2");
  commit();
  berth({"tag"});
  EXPECT_EQ(nameOf(), "demo-1.0-1.20140721123100.g" + hash() + ".tar.bz2");
  EXPECT_EQ(nameOf({"-r", "HEAD~"}), early);
  commit();
  EXPECT_EQ(shipped(tarball(), "META"), "Name: demo\nVersion: 1.0\nRelease: 1.20140721123200.g" + hash() + "\n");
}

TEST_F(Sources, AReleaseIsItsTaggedCommit) {
  EXPECT_THAT(refusal({"--nosnapshot"}), HasSubstr("there is no demo-1-0-1"));
  berth({"tag"});
  EXPECT_EQ(nameOf({"--nosnapshot"}), "demo-1.0.tar.bz2");
  put("repo/code.c", "later");
  commit();
  EXPECT_THAT(refusal({"--nosnapshot"}), HasSubstr("HEAD has moved past the tag demo-1-0-1"));
  EXPECT_EQ(shipped(tarball({"--nosnapshot", "-r", "demo-1-0-1"}), "code.c"), "released");
  EXPECT_THAT(refusal({"-r", "--output=x"}), HasSubstr("names no commit"));
  EXPECT_THAT(refusal({"-r", "absent"}), HasSubstr("'absent' names no commit"));
}

TEST_F(Sources, OnlyCommittedFilesShip) {
  put("repo/scratch.txt", "");
  EXPECT_EQ(shipped(tarball(), "scratch.txt"), "not shipped");
  put("repo/code.c", "edited");
  put("repo/staged.c", "staged");
  git({"add", "staged.c"});
  EXPECT_THAT(refusal({}), AllOf(HasSubstr("\n  code.c\n  staged.c\n"), HasSubstr("-r HEAD"), HasSubstr("--dirty")));
  EXPECT_EQ(shipped(tarball({"-r", "HEAD"}), "code.c"), "released");
}

TEST_F(Sources, ADirtyBuildIsMarkedByItsEditsAndCannotBeSigned) {
  EXPECT_THAT(nameOf({"--dirty"}), Not(HasSubstr("dirty")));
  put("repo/code.c", "edited");
  put("repo/scratch.txt", "");
  fs::remove(at("repo/tool"));
  const std::vector<std::string> before = list("repo");
  const std::string index = get("repo/.git/index");

  const std::string archive = tarball({"--dirty"});
  EXPECT_THAT(archive, testing::ContainsRegex(hash() + R"(\.dirty[0-9a-f]{8}\.tar)"));
  EXPECT_EQ(shipped(archive, "code.c"), "edited");
  EXPECT_EQ(shipped(archive, "tool"), "not shipped");
  EXPECT_EQ(shipped(archive, "scratch.txt"), "not shipped");
  EXPECT_THAT(get(find("out", ".json")), HasSubstr(R"("dirty": true)"));
  EXPECT_EQ(list("repo"), before);
  EXPECT_EQ(get("repo/.git/index"), index);

  const std::string key = makeKey();
  EXPECT_THAT(refusal({"--dirty", "--sign", key}), HasSubstr("cannot be signed"));
  EXPECT_THAT(refusal({"-s", archive, "--sign", key}), HasSubstr("cannot be signed"));

  EXPECT_EQ(tarball({"--dirty"}), archive);
  put("repo/code.c", "edited again");
  EXPECT_NE(tarball({"--dirty"}), archive);
}

TEST_F(Sources, EveryKindOfSourceGivesTheSameBytes) {
  berth({"tag"});
  put("repo/code.c", "later");
  commit();
  git({"config", "uploadpack.allowFilter", "true"});
  const std::string name = nameOf();
  fs::rename(at("out") / name, at(name));

  git({"worktree", "add", "--detach", at("worktree")});
  git({"clone", "--bare", "repo", "bare.git"}, ".");
  git({"clone", "--shared", "repo", "a borrower"}, ".");
  git({"clone", "--depth=1", url(), "shallow"}, ".");
  git({"clone", "--bare", "--filter=tree:0", url(), "partial.git"}, ".");
  git({"clone", "--sparse", url(), "sparse"}, ".");
  for (const std::string& source :
       Arguments{"worktree", "bare.git", "a borrower", "shallow", "partial.git", "sparse", url(), name}) {
    SCOPED_TRACE(source);
    EXPECT_EQ(nameOf({"-s", source}, "."), name);
    EXPECT_TRUE(get(find("out", ".tar.")) == get(name));
  }

  git({"remote", "set-url", "origin", at("gone")}, "shallow");
  EXPECT_THAT(refusal({}, "shallow"), HasSubstr("This clone is shallow, and its remote does not answer"));
}

TEST_F(Sources, AShallowCloneFromBeforeTheTagStaysBelowIt) {
  commit();
  git({"clone", "--depth=1", url(), "shallow"}, ".");
  const std::string early = nameOf();
  commit();
  commit();
  berth({"tag"});
  const std::vector<std::string> before = list("shallow");
  EXPECT_EQ(nameOf({}, "shallow"), early);
  EXPECT_EQ(list("shallow"), before);
  git({"fetch", "--depth=1", "--tags"}, "shallow");
  EXPECT_EQ(nameOf({}, "shallow"), early);
}

TEST_F(Sources, ASha256RepositoryWorks) {
  removeTree(at("repo/.git"));
  git({"init", "--object-format=sha256"});
  commit();
  put("repo/code.c", "edited");
  EXPECT_EQ(shipped(tarball({"--dirty"}), "code.c"), "edited");
}

TEST_F(Sources, AFolderThatIsNoCheckoutIsRefused) {
  put("repo/unpacked/META", get("repo/META"));
  EXPECT_THAT(refusal({"-s", "unpacked"}), HasSubstr("not the top of a git checkout"));
  EXPECT_THAT(refusal({"-s", "absent"}), HasSubstr("cannot find absent"));
  EXPECT_THAT(refusal({"-s", "code.c"}), HasSubstr("cannot read code.c as a tar archive"));
}

TEST_F(Sources, AnOutsideTarballIsRepackedButNeverReplaced) {
  fs::create_hard_link(at("repo/code.c"), at("repo/twin.c"));
  run({"tar", "--exclude=.git", "-cjf", "demo-1.0.tar.bz2", "./repo"});
  const std::string given = get("demo-1.0.tar.bz2");
  const std::string archive = tarball({"-s", at("demo-1.0.tar.bz2")});
  EXPECT_EQ(shipped(archive, "twin.c"), "released");
  EXPECT_THAT(refusal({"-s", "demo-1.0.tar.bz2", "-d", "."}, "."), HasSubstr("would replace its source"));
  EXPECT_EQ(get("demo-1.0.tar.bz2"), given);

  put("cut.tar.bz2", given.substr(0, given.size() / 2));
  EXPECT_THAT(refusal({"-s", at("cut.tar.bz2")}), HasSubstr("cannot read"));
}

TEST_F(Sources, ATarballCannotWriteOutsideItsFolder) {
  const auto refusalOf = [&](const std::string& entries) {
    run({"python3", "-c",
         "import sys, tarfile\n"
         "with open('bad.tar', 'wb') as out:\n"
         "  for name, kind, target, size in eval(sys.argv[1]):\n"
         "    entry = tarfile.TarInfo(name); entry.type, entry.linkname, entry.size = kind, target, size\n"
         "    out.write(entry.tobuf())\n"
         "  out.write(bytes(10240))",
         "[" + entries + "]"});
    return refusal({"-s", at("bad.tar")});
  };
  fs::create_directory(at("outside"));
  const std::string outside = at("outside");
  EXPECT_THAT(refusalOf("('t/../../../../../outside/x', b'0', '', 0)"), HasSubstr("leads outside"));
  EXPECT_THAT(refusalOf("('" + outside + "/x', b'0', '', 0)"), HasSubstr("leads outside"));
  EXPECT_THAT(refusalOf("('t/l', b'2', '" + outside + "', 0), ('t/l/x', b'0', '', 0)"),
              HasSubstr("as a folder when it is none"));
  EXPECT_THAT(refusalOf("('t/l', b'2', '" + outside + "/x', 0), ('t/l', b'0', '', 0)"), HasSubstr("twice"));
  EXPECT_THAT(refusalOf("('t/l', b'2', '" + outside + "', 0), ('t/h', b'1', 't/l/x', 0)"),
              HasSubstr("no earlier file"));
  EXPECT_THAT(refusalOf("('t/a', b'0', '', 0), ('u/b', b'0', '', 0)"), HasSubstr("single top folder"));
  EXPECT_THAT(refusalOf("('t/pipe', b'6', '', 0)"), HasSubstr("not a file, folder or link"));
  EXPECT_THAT(refusalOf("('t/vast', b'0', '', 1 << 40)"), HasSubstr("over the limit"));
  EXPECT_THAT(list("outside"), IsEmpty());
}

}  // namespace
}  // namespace berth::test
