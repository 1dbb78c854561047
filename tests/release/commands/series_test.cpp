#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

class SourcePatches : public Scratch {
 protected:
  SourcePatches() {
    put("repo/file", "one\ntwo\n");
    commitVersion("1.0", "1");
    put("repo/patches/source/first.patch", "--- a/file\n+++ b/file\n@@ -1,2 +1,2 @@\n one\n-two\n+three\n");
    put("repo/patches/source/more/second.diff", "--- file\n+++ file\n@@ -1,2 +1,3 @@\n one\n three\n+four\n");
    put("repo/patches/source/series", "first.patch\nmore/second.diff -p0\n");
    commit();
  }

  // The script of the builds that have no berth-build.
  [[nodiscard]] Outcome script(const std::string& action, const std::string& top = "repo") const {
    return capture(command({sourceFolder() / "buildtools/source-patches", action, top}));
  }
  [[nodiscard]] std::string release() const { return berth({"meta", "release"}); }
};

TEST_F(SourcePatches, GoIntoTheTarballOnceAndMarkItsRelease) {
  EXPECT_THAT(release(), testing::MatchesRegex("1\\.site2\\.p[0-9a-f]{8}"));
  const std::string archive = tarball({"--nosnapshot", "-r", "HEAD"});
  EXPECT_EQ(shipped(archive, "file"), "one\nthree\nfour\n");
  EXPECT_THAT(shipped(archive, "META"), HasSubstr("Release: " + release()));
  EXPECT_EQ(get("repo/file"), "one\ntwo\n");

  berth({"-s", archive, "-d", at("again")});
  EXPECT_TRUE(get(find("again", ".tar")) == get(archive));
  run({"tar", "-xf", archive});
  EXPECT_EQ(script("list", "demo-1.0-" + release()).output, "first.patch\nmore/second.diff\n");
  EXPECT_EQ(script("mark", "demo-1.0-" + release()).output, "");
}

TEST_F(SourcePatches, BothReadersAgreeHoweverTheFilesAreSaved) {
  const std::string clean = release();
  EXPECT_EQ("1" + script("mark").output, clean + "\n");
  put("repo/patches/source/series", "\xEF\xBB\xBF# Ours\r\n\r\n\tfirst.patch # why\r\nmore/second.diff\t-p0");
  put("repo/patches/source/first.patch", replaceAll(get("repo/patches/source/first.patch"), "\n", "\r\n"));
  commit();
  EXPECT_EQ(release(), clean);
  EXPECT_EQ("1" + script("mark").output, clean + "\n");
  EXPECT_EQ(shipped(tarball(), "file"), "one\nthree\nfour\n");
  EXPECT_EQ(script("apply").status, 0);
  EXPECT_EQ(get("repo/file"), "one\nthree\nfour\n");
}

TEST_F(SourcePatches, OneMayChangeAFileTwice) {
  put("repo/patches/source/first.patch",
      get("repo/patches/source/first.patch") + "--- a/file\n+++ b/file\n@@ -1,2 +1,2 @@\n-one\n+1\n three\n");
  put("repo/patches/source/series", "first.patch");
  commit();
  EXPECT_EQ(shipped(tarball(), "file"), "1\nthree\n");
  EXPECT_EQ(script("apply").status, 0);
}

TEST_F(SourcePatches, AMistakeStopsBothAndIsNamed) {
  put("repo/patches/source/empty.patch", "\n");
  for (const auto& [series, message] :
       std::map<std::string, std::string>{{"more/second.diff -p0\nfirst.patch\n",
                                           "more/second.diff does not apply.*patching file file\nHunk #1 FAILED at 1"},
                                          {"empty.patch\n", "empty.patch is empty"},
                                          {"absent.patch\n", "absent.patch.* not beside it"},
                                          {"../../file\n", "write a patch's name"}}) {
    put("repo/patches/source/series", series);
    commit();
    EXPECT_THAT(refusal({"-d", at("out")}), testing::ContainsRegex(message));
    const Outcome outcome = script("apply");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, testing::ContainsRegex(message));
  }
  EXPECT_FALSE(fs::exists(at("out")));
}

}  // namespace
}  // namespace berth::test
