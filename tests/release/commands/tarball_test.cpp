#include <sys/resource.h>
#include <sys/stat.h>
#include <csignal>
#include <random>

#include "buildtools/release/tarball/compression.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

std::string noise(std::mt19937& random, size_t size) {
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

class Tarballs : public Scratch {
 protected:
  // Long enough for several blocks in every format, with text and with bytes that do not compress.
  void commitLargeTree() {
    std::mt19937 random(1);
    put("repo/noise", noise(random, size_t{3} << 20));
    std::string text;
    while (text.size() < size_t{1} << 20) {
      text += fmt::format("line {}\n", random() % 1000);
    }
    for (int copy = 0; copy < 3; ++copy) {
      put(fmt::format("repo/text{}", copy), text + std::string(size_t{8} << 20, 'x'));
    }
    commitVersion("1.0", "1");
  }
};

TEST_F(Tarballs, EveryCompressionIsReadableAndIndependentOfThreads) {
  commitLargeTree();
  for (const std::string kind : {"bz2", "gz", "xz", "zst"}) {
    SCOPED_TRACE(kind);
    const std::string alone = get(tarball({"--compression", kind, "--jobs", "1"}));
    const std::string archive = tarball({"--compression", kind, "--jobs", "5"});
    EXPECT_TRUE(get(archive) == alone);
    EXPECT_TRUE(shipped(archive, "noise") == get("repo/noise"));
    EXPECT_TRUE(shipped(archive, "text2") == get("repo/text2"));
    if (kind != "zst") {
      // Streaming is the stricter mode: it reads only the first member of a compressed file.
      EXPECT_EQ(
          run({"python3", "-c", "import sys, tarfile; print(len(list(tarfile.open(sys.argv[1], 'r|*'))))", archive}),
          "7");
    }
  }
}

TEST_F(Tarballs, NothingOfTheUserOrMachineChangesAByte) {
  put("repo/text.c", "one\ntwo $Format:%ad$\n");
  put("repo/.gitattributes", "text.c export-subst filter=shout\n");
  commitVersion("1.0", "1");
  std::ignore = tarball();
  const std::string sums = get("out/SHA256SUMS");

  git({"clone", "repo", "else where"}, ".");
  git({"replace", "HEAD:NEWS", "HEAD:META"}, "else where");
  put("else where/.git/info/attributes", "NEWS export-ignore\n");
  put("home/.config/git/attributes", "* export-ignore\n");
  put("home/.gitconfig",
      "[core]\nautocrlf = true\nabbrev = 20\n[tar]\numask = 077\n[filter \"shout\"]\nsmudge = tr a-z A-Z\n");
  environment.merge(
      Environment{{"TZ", "Asia/Tokyo"}, {"LBZIP2", "-1"}, {"SOURCE_DATE_EPOCH", "5"}, {"GIT_DIR", at("absent")}});
  environment["LC_ALL"] = "C";
  const mode_t mask = ::umask(027);
  const std::string other = tarball({"-r", "HEAD", "--work", at("other work")}, "else where");
  ::umask(mask);
  EXPECT_EQ(get("out/SHA256SUMS"), sums);
  EXPECT_EQ(fs::status(other).permissions(), static_cast<fs::perms>(0640));
  EXPECT_THAT(run({"tar", "--numeric-owner", "--utc", "-tvf", other}),
              testing::ContainsRegex("0/0 +0 2014-07-21 12:30 demo-1.0"));
}

TEST_F(Tarballs, ThePreparationCommandSeesTheBuiltVersion) {
  put("repo/autogen.sh",
      "#!/bin/sh\ngrep Release META >configure\nchmod 700 configure\necho again >>runs\nmkdir autom4te.cache\ndate +%N "
      ">autom4te.cache/x\n",
      true);
  put("repo/berth-build.toml", "prepare = './autogen.sh'");
  commitVersion("1.0", "1");
  const std::string bytes = get(tarball());
  const std::string archive = tarball();
  EXPECT_EQ(get(archive), bytes);
  EXPECT_THAT(shipped(archive, "configure"), HasSubstr("Release: 1~2014"));
  EXPECT_THAT(run({"tar", "-tvf", archive}), testing::ContainsRegex("-rwxrwxr-x root/root[^\n]*/configure"));
  EXPECT_EQ(git({"status", "--porcelain"}), "");
  // A second preparation would add to the file "runs".
  put("given.tar.bz2", bytes);
  EXPECT_EQ(get(tarball({"-s", at("given.tar.bz2")})), bytes);
}

TEST_F(Tarballs, MetaHasToShip) {
  put("repo/.gitattributes", "META export-ignore\n");
  commitVersion("1.0", "1");
  EXPECT_THAT(refusal({}), HasSubstr("META would not ship"));
}

using GzippedFiles = Scratch;

TEST_F(GzippedFiles, AFailureOfGzipLeavesNoCutOffFile) {
  std::mt19937 random(1);
  const std::string text = noise(random, size_t{64} << 10);
  // Noise grows, so there is room for gzip's input but not for its output.
  rlimit usual{};
  ASSERT_EQ(::getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight{text.size(), usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &tight);
  const std::string message = errorOf([&] { release::writeGzipped(at("noise.gz"), text); });
  ::setrlimit(RLIMIT_FSIZE, &usual);
  std::ignore = std::signal(SIGXFSZ, handler);
  EXPECT_THAT(message, HasSubstr("gzip failed"));
  EXPECT_FALSE(fs::exists(at("noise.gz")));
}

}  // namespace
}  // namespace berth::test
