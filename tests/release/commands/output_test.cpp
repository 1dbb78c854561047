#include <fcntl.h>
#include <sys/stat.h>
#include <csignal>
#include <random>

#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

class Output : public Scratch {
 protected:
  Output() { commitVersion("1.0", "1"); }

  void prepareWith(const std::string& script) {
    put("repo/prepare", "#!/bin/sh\n" + script, true);
    put("repo/berth-build.toml", "prepare = './prepare'");
    commit();
  }

  void commitNoise() {
    std::mt19937 random(1);
    std::string noise(size_t{3} << 20, '\0');
    std::ranges::generate(noise, [&] { return static_cast<char>(random()); });
    put("repo/noise", noise);
    commit();
  }

  // Sends berth-build a signal in the middle of a step, and returns its status.
  int statusAfter(int signal) {
    ::mkfifo(at("running").c_str(), 0600);
    prepareWith(fmt::format("exec >{}\necho $PPID $$\nsleep 200 &\nwait\n", at("running").native()));
    Process build(command({berthBuild(), "--formats", "tar", "-d", at("out")}, "repo"), {});
    const File running(at("running"), O_RDONLY);
    std::string buffer(64, '\0');
    const std::vector<std::string> ids = split(running.read(buffer), ' ');
    ::kill(std::stoi(ids.at(0)), signal);
    const int status = build.wait();
    if (signal == SIGKILL) {
      ::kill(-std::stoi(ids.at(1)), SIGKILL);
    }
    EXPECT_EQ(running.read(buffer), "") << "the pipe ends once the step's programs have";
    return status;
  }
};

TEST_F(Output, GetsSumsAndAManifestThatMatchItsFiles) {
  berth({"tag"});
  berth({"--formats", "tar", "-d", at("out")});
  EXPECT_EQ(berth({"--nosnapshot", "-d", "../out"}),
            "../out/demo-1.0.tar.bz2\n../out/demo-1.0.manifest.json\n../out/SHA256SUMS");
  EXPECT_EQ(split(run({"sha256sum", "--check", "--strict", "SHA256SUMS"}, "out"), '\n').size(), 4);
  EXPECT_EQ(run({"python3", "-c",
                 "import hashlib, json\n"
                 "m = json.load(open('demo-1.0.manifest.json')); f, = m['files']; data = open(f['name'], 'rb').read()\n"
                 "print(m['format'], m['tag'], m['commit'], f['size'] == len(data), f['sha256'] == "
                 "hashlib.sha256(data).hexdigest())"},
                "out"),
            "1 demo-1-0-1 " + git({"rev-parse", "HEAD"}) + " True True");
  EXPECT_THAT(list("tmp"), IsEmpty());
  EXPECT_THAT(list("home"), ElementsAre(".gitconfig"));
}

TEST_F(Output, ASignatureCoversThisRunsFilesOnly) {
  EXPECT_THAT(refusal({"--sign", "absent@example.org"}), HasSubstr("no secret key"));
  const std::string key = makeKey();
  berth({"-d", at("out"), "--compression", "gz"});
  berth({"-d", at("out"), "--sign", key});
  run({"gpg", "--verify", "SHA256SUMS.asc", "SHA256SUMS"}, "out");
  EXPECT_THAT(get("out/SHA256SUMS"), AllOf(HasSubstr(".tar.bz2"), Not(HasSubstr(".tar.gz"))));
  berth({"-d", at("out"), "--compression", "xz"});
  EXPECT_FALSE(fs::exists(at("out/SHA256SUMS.asc")));
  run({"gpg", "--verify", find("out", ".asc")});
}

TEST_F(Output, AReleaseIsNeverReplacedByOtherContent) {
  berth({"tag"});
  berth({"--nosnapshot", "-d", at("out")});
  const std::string released = git({"rev-parse", "HEAD"});
  commit();
  EXPECT_THAT(refusal({"--nosnapshot", "-r", "HEAD", "-d", at("out")}), HasSubstr("built from commit " + released));
  berth({"-s", at("out/demo-1.0.tar.bz2"), "-d", at("out")});
  EXPECT_THAT(get("out/demo-1.0.manifest.json"), AllOf(HasSubstr(released), HasSubstr("demo-1-0-1")));
}

TEST_F(Output, ADryRunPrintsThePlanAndMakesNothing) {
  put("repo/CMakeLists.txt", "");
  prepareWith("exit 1");
  EXPECT_THAT(
      berth({"--dry-run", "-d", at("out"), "--with", "pam"}),
      testing::ContainsRegex("with pam\n.1/9. Prepare with ./prepare\n.2/9. Pack demo-1.0-1~.*Compile.*RPMs.*DEBs"));
  EXPECT_FALSE(fs::exists(at("out")));
  EXPECT_THAT(list("tmp"), IsEmpty());
}

TEST_F(Output, AFailedStepShowsItsLastLinesAndKeepsItsLog) {
  prepareWith("echo https://me:secret@host/x\nseq 100\nexit 7\n");
  const std::string message = refusal({"-d", at("out")});
  const std::string log = find("tmp", ".log");
  EXPECT_THAT(message, AllOf(HasSubstr("./prepare ended with status 7"), HasSubstr("  99\n  100\n"),
                             Not(HasSubstr("  50\n")), HasSubstr(log)));
  EXPECT_THAT(get(log), AllOf(HasSubstr("\n50\n"), Not(HasSubstr("secret"))));
  EXPECT_EQ(list("tmp").size(), 2);
  EXPECT_FALSE(fs::exists(at("out")));
}

TEST_F(Output, CtrlCLeavesNothing) {
  EXPECT_EQ(statusAfter(SIGINT), 128 + SIGINT);
  EXPECT_FALSE(fs::exists(at("out")));
  EXPECT_THAT(list("tmp"), IsEmpty());
}

TEST_F(Output, TheNextRunClearsWhatAKilledOneLeft) {
  EXPECT_EQ(statusAfter(SIGKILL), 128 + SIGKILL);
  EXPECT_FALSE(fs::exists(at("out")));
  EXPECT_THAT(list("tmp"), Not(IsEmpty()));
  prepareWith("");
  berth({"-d", at("out")});
  EXPECT_THAT(list("tmp"), IsEmpty());
}

TEST_F(Output, AFailedWriteLeavesEarlierFilesAsTheyWere) {
  berth({"-d", at("out")});
  const std::vector<std::string> before = list("out");
  commitNoise();
  for (const std::string kind : {"bz2", "gz", "xz", "zst"}) {
    const Outcome outcome =
        capture(command({"prlimit", "--fsize=1000000", berthBuild(), "-d", at("out"), "--compression", kind}, "repo"));
    EXPECT_EQ(outcome.status, 1) << kind;
    EXPECT_THAT(outcome.errors, HasSubstr("cannot write")) << kind;
    EXPECT_EQ(list("out"), before);
    EXPECT_THAT(list("tmp"), IsEmpty());
  }
}

TEST_F(Output, AFullDiskLeavesNothingHalfMade) {
  if (capture(command({"unshare", "--map-root-user", "--mount", "true"})).status != 0) {
    GTEST_SKIP() << "this machine allows no mount namespace";
  }
  commitNoise();
  prepareWith("");
  fs::create_directory(at("small"));
  // The last case has room for the tarball, but not for the files that follow it.
  const uintmax_t fitted = (fs::file_size(tarball()) + 4095) / 4096 * 4096;
  for (const auto& [option, size] :
       std::vector<std::pair<std::string, uintmax_t>>{{"--work", 1 << 20}, {"-d", 1 << 20}, {"-d", fitted}}) {
    const Outcome outcome =
        capture(command({"unshare", "--map-root-user", "--mount", "sh", "-c",
                         R"(mount -t tmpfs -o size="$0" none ../small; "$@"; echo $?; ls -A ../small)",
                         std::to_string(size), berthBuild(), option, "../small"},
                        "repo"));
    EXPECT_EQ(outcome.output, "1\n") << option << size;
    EXPECT_THAT(outcome.errors, HasSubstr("No space left on device"));
  }
}

TEST_F(Output, RunsAtOnceShareTheFolders) {
  std::vector<std::unique_ptr<Process>> builds;
  for (const std::string kind : {"bz2", "gz", "xz", "zst"}) {
    builds.push_back(
        std::make_unique<Process>(command({berthBuild(), "-d", at("out"), "--compression", kind}, "repo"), Streams{}));
  }
  for (const std::unique_ptr<Process>& build : builds) {
    EXPECT_EQ(build->wait(), 0);
  }
  EXPECT_EQ(split(run({"sha256sum", "--check", "SHA256SUMS"}, "out"), '\n').size(), 5);
}

TEST_F(Output, UnsafeFoldersAreRefused) {
  EXPECT_THAT(refusal({"-d", "META/out"}), HasSubstr("not a folder that you can write to"));
  fs::create_directory_symlink(at("home"), at("tmp") / fmt::format("berth-build-{}", ::geteuid()));
  EXPECT_THAT(refusal({}), HasSubstr("is not yours alone"));
}

}  // namespace
}  // namespace berth::test
