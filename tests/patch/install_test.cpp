#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "tests/support/patching.hpp"

namespace berth::test {
namespace {

class Installing : public Patching {
 protected:
  Installing() { makeTrees(); }

  // Runs patchinstall on a terminal, with these keys typed ahead.
  [[nodiscard]] std::string answered(const std::string& typed, const Arguments& arguments) const {
    return capture(command(Arguments{"python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"} +
                           program("patchinstall") + Arguments{"--allow-unsigned"} + arguments),
                   typed)
        .output;
  }

  // `script` runs in a mount namespace, with patchinstall as "$@".
  [[nodiscard]] Outcome withMounts(const std::string& script) const {
    return capture(command(Arguments{"unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh"} +
                           program("patchinstall") + Arguments{"--silent", "--allow-unsigned"}));
  }
};

TEST_F(Installing, GivesTheNewTreeAndRollsBackToTheVeryOldOne) {
  fs::create_hard_link(at("top/bin/daemon"), at("outside"));
  const std::string old = tree("top", true);
  const std::string file = makePatch(1, "old", "new", "restart = ['daemon']");
  EXPECT_THAT(patchinstall({"-c", file}), AllOf(HasSubstr("change bin/daemon"), HasSubstr("remove lib/libx.so.1.1")));
  EXPECT_EQ(list("top"), list("old"));
  EXPECT_THAT(patchinstall({file}), HasSubstr("Now restart daemon."));
  EXPECT_EQ(tree("top"), tree("new"));
  EXPECT_EQ(patchinstall({file}), "Build 1 is already installed.");

  fs::remove(at(file));
  patchinstall({"-r", "1"});
  EXPECT_EQ(tree("top", true), old);
  EXPECT_TRUE(fs::equivalent(at("top/bin/daemon"), at("outside")));
  EXPECT_EQ(fs::hard_link_count(at("top/bin/daemon")), 3);
  EXPECT_EQ(fs::hard_link_count(at("top/bin/same")), 1);
  EXPECT_THAT(refused({"-r", "1"}), HasSubstr("build 1 is not installed"));
}

TEST_F(Installing, WorksForAnOrdinaryUser) {
  const std::string file = makePatch(1);
  Arguments user = {at("patchinstall"), "--top", "top", "--silent", "--allow-unsigned"};
  fs::copy_file(program("patchinstall")[0], at("patchinstall"));
  if (::geteuid() == 0) {
    run({"chown", "-R", "65534:65534", "."});
    user = Arguments{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"} + user;
  }
  fs::permissions(at("top/bin"), static_cast<fs::perms>(0555));
  EXPECT_THAT(capture(command(user + Arguments{file})).errors, HasSubstr("top/bin: you have no permission"));
  fs::permissions(at("top/bin"), fs::status(at("old/bin")).permissions());
  run(user + Arguments{file});
  EXPECT_EQ(tree("top"), tree("new"));
  run(user + Arguments{"-r", "1"});
  patchinstall({file});  // what root leaves is still the owner's
  run(user + Arguments{"-r", file});
  EXPECT_EQ(tree("top"), tree("old"));
}

TEST_F(Installing, AsksAndNeverHangs) {
  const std::string file = makePatch(1, "old", "new", "settings = ['Speed=2']");
  const Outcome outcome = capture(command(program("patchinstall") + Arguments{"--allow-unsigned", file}), "y\n");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("add --silent"));
  EXPECT_THAT(answered("\n", {file}), AllOf(HasSubstr("Install build 1 (F1)"), HasSubstr("nothing was changed")));
  EXPECT_EQ(list("top"), list("old"));
  EXPECT_THAT(answered("y\nn\n", {file}), HasSubstr("settings were not made"));
  EXPECT_EQ(tree("top"), tree("new"));
  EXPECT_THAT(answered("YES\n", {"-r", "1"}), HasSubstr("Rolled back"));
  EXPECT_THAT(answered("y\ny\n", {file}), HasSubstr("Installed"));
  EXPECT_EQ(get("top/etc/berth/berth.conf"), "Speed=2\n");
}

TEST_F(Installing, NamesEachFileThatIsNotAsExpected) {
  const std::string file = makePatch(1);
  put("top/lib/libx.so.1.1", std::string(3000, 'l') + "odd");  // of the same size
  put("top/lib/libx.so.1.2", "the site's");
  fs::remove(at("top/bin/tool"));
  put("top/flop/notes", "");
  EXPECT_THAT(refused({file}),
              AllOf(HasSubstr("lib/libx.so.1.1: expected a file with SHA-256"),
                    HasSubstr("lib/libx.so.1.2: expected nothing"), testing::ContainsRegex("bin/tool: .*found nothing"),
                    HasSubstr("flop/notes: is in a folder that the patch replaces")));
  EXPECT_FALSE(fs::exists(at("top/patch")));
}

TEST_F(Installing, KeepsWhatTheSiteSetAndThePatchDoesNot) {
  fs::permissions(at("top/bin/daemon"), static_cast<fs::perms>(0700));
  put("top/share/old/deep/notes", "");
  EXPECT_THAT(patchinstall({makePatch(1)}), HasSubstr("share/old/deep stays"));
  EXPECT_EQ(fs::status(at("top/bin/daemon")).permissions(), static_cast<fs::perms>(0700));
  put("top/share/new/mine", "");
  EXPECT_THAT(patchinstall({"-r", "1"}), HasSubstr("share/new stays"));
  EXPECT_THAT(list("top/share/new"), ElementsAre("mine"));
}

TEST_F(Installing, RollbackStopsAtAnEditOrABadBackup) {
  patchinstall({makePatch(1)});
  copyTree("top", "patched");
  put("top/bin/tool", "edited", true);
  EXPECT_THAT(refused({"-r", "1"}), HasSubstr("bin/tool: was changed after the patch"));
  copyTree("patched", "top");
  put("top/patch/store/1/old/0", "damaged");
  fs::remove(at("top/patch/store/1/old/2"));
  EXPECT_THAT(refused({"-r", "1"}), AllOf(testing::ContainsRegex("bin/daemon: its backup.* is damaged"),
                                          testing::ContainsRegex("bin/tool: its backup.* is missing")));
  copyTree("patched", "top");  // a copy of a tree can be rolled back too
  patchinstall({"-r", "1"});
  EXPECT_EQ(tree("top"), tree("old"));
}

TEST_F(Installing, SettingsAreUndoneLineByLine) {
  const std::string original = "\xEF\xBB\xBF# Ours\r\n  speed = 1 Debug=3#slow\r\nKept=1";
  put("top/etc/berth/berth.conf", original);
  const std::string old = tree("top", true);
  const std::string file = makePatch(
      1, "old", "new", "[settings]\nSpeed = 2\nAdded = 'Y'\nKept = 1\nTuned = 5\n[settings.'etc/other.conf']\nA = 'b'");
  patchinstall({"--settings", file});
  const std::string set = "\xEF\xBB\xBF# Ours\r\n  speed = 2 Debug=3#slow\r\nKept=1\r\nAdded=Y\r\nTuned=5\r\n";
  EXPECT_EQ(get("top/etc/berth/berth.conf"), set);
  EXPECT_EQ(get("top/etc/other.conf"), "A=b\n");
  patchinstall({"-r", "1"});
  EXPECT_EQ(tree("top", true), old);

  patchinstall({"--settings", file});
  put("top/etc/berth/berth.conf", replaceAll(set, "Tuned=5", "Tuned=6") + "Later=1\r\n");
  EXPECT_THAT(patchinstall({"-r", "1"}), HasSubstr("Tuned in etc/berth/berth.conf was edited or moved"));
  EXPECT_EQ(get("top/etc/berth/berth.conf"), original + "\r\nTuned=6\r\nLater=1\r\n");
}

TEST_F(Installing, SettingsBringTheirFolders) {
  const std::string old = tree("top", true);
  EXPECT_THAT(patchinstall({"--settings", makePatch(1, "old", "new", "[settings.'site/conf/a.conf']\nA = 1\nB = 2")}),
              HasSubstr("site/conf/a.conf is new. A configuration that is kept elsewhere has to include it"));
  EXPECT_EQ(get("top/site/conf/a.conf"), "A=1\nB=2\n");
  patchinstall({"-r", "1"});
  EXPECT_EQ(tree("top", true), old);
}

TEST_F(Installing, ARunningProgramKeepsALinkedInode) {
  fs::copy_file("/bin/cat", at("old/bin/cat"));
  put("new/bin/cat", get("old/bin/cat") + "patched", true);
  copyTree("old", "top");
  const std::string file = makePatch(1);
  for (const Arguments& action : {Arguments{file}, Arguments{"-r", "1"}}) {
    auto [reading, writing] = File::pipe("pipe");
    const File program(at("top/bin/cat"), O_RDONLY);
    Process running(command({at("top/bin/cat")}), {.input = &reading});
    patchinstall(action);
    EXPECT_EQ(fs::hard_link_count(fmt::format("/proc/self/fd/{}", program.descriptor())), 1);
    writing.close();
    EXPECT_EQ(running.wait(), 0);
  }
}

TEST_F(Installing, StagesOnEachFileSystemAndChecksItsSpace) {
  if (withMounts("true").status != 0) {
    GTEST_SKIP() << "this machine allows no mount namespace";
  }
  put("new/lib/large", std::string(2 << 20, 'x'));
  makePatch(1);
  const std::string mount =
      "mount -t tmpfs -o size={},mode=755 none top/lib; cp -a old/lib/. top/lib; \"$@\" 1.patch; ";
  EXPECT_THAT(withMounts(replaceAll(mount, "{}", "1m")).errors, HasSubstr("top/lib: needs space for 20"));
  const Outcome outcome = withMounts(replaceAll(mount, "{}", "8m") +
                                     "test -d top/lib/.berth-patch/1/old; cmp top/lib/large new/lib/large; \"$@\" -r "
                                     "1; diff -r -x patch -x .berth-patch top old");
  EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
}

TEST_F(Installing, TwoRunsExcludeEachOther) {
  patchinstall({makePatch(1)});
  const File lock(at("top/patch/lock"), O_RDWR);
  ASSERT_EQ(::flock(lock.descriptor(), LOCK_EX), 0);
  const Outcome outcome = capture(command(program("patchinstall") + Arguments{"--silent", "-r", "1"}));
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.errors, HasSubstr("another patchinstall is running"));
}

TEST_F(Installing, FindsTheTreeInLsfsWays) {
  const std::string file = makePatch(1);
  const std::string top = at("top");
  const std::string installer = program("patchinstall")[0];
  for (const std::string& text : {"# x\r\nexport BERTH_TOP='" + top + "'\r\n", "setenv\tBERTH_TOP \"" + top + "\"",
                                  "\xEF\xBB\xBF BERTH_TOP=" + top + "; export BERTH_TOP\n"}) {
    put("env", text);
    EXPECT_THAT(run({installer, "-f", "env", "-c", "--allow-unsigned", file}), HasSubstr(top));
  }
  put("env", "\nBERTH_TOP=$(touch ran)\n");
  EXPECT_THAT(capture(command({installer, "-f", "env", file})).errors, HasSubstr("env:2: BERTH_TOP is not a plain"));
  EXPECT_THAT(capture(command({installer, file})).errors, HasSubstr("no tree is named"));
  EXPECT_EQ(capture(command({installer})).status, 2);
  environment["BERTH_TOP"] = top;
  EXPECT_THAT(run({installer, "-c", "--allow-unsigned", file}), HasSubstr(top));
}

TEST_F(Installing, PversionsTellsWhatWhenAndWho) {
  const std::string file = makePatch(1);
  EXPECT_THAT(pversions({file}), AllOf(HasSubstr("Fix number 1"), HasSubstr("change bin/daemon")));
  environment["SUDO_USER"] = "admin";
  patchinstall({file});
  EXPECT_THAT(pversions(),
              testing::ContainsRegex("1  F1  Fix number 1\n\nHistory:\n  20.*Z  installed +1  by .* .admin."));
  EXPECT_THAT(pversions({"-b", "1"}), HasSubstr("add    lib/libx.so.1.2"));
  EXPECT_EQ(pversions({"-q", at("top/bin/daemon")}), "bin/daemon: build 1 (F1)");
  EXPECT_EQ(pversions({"-q", "bin/same"}), "bin/same: not patched");
  EXPECT_EQ(outputOf(command({"python3", "-c", "import json, sys; print(json.load(sys.stdin)['patches'][0]['fixes'])"}),
                     pversions({"--json"})),
            "['F1']");

  put("top/etc/berth/berth.conf", "the site's business");
  pversions({"--verify"});
  put("top/bin/same", "sane");
  fs::remove(at("top/flop"));
  const Outcome outcome = capture(command(program("pversions") + Arguments{"--verify"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("bin/same was edited"), HasSubstr("flop is missing")));
}

TEST_F(Installing, OldBackupsCanBePruned) {
  patchinstall({makePatch(1)});
  EXPECT_THAT(patchinstall({"--prune", "30"}), HasSubstr("of 0 installs"));
  EXPECT_THAT(patchinstall({"--prune", "0"}), HasSubstr("cannot be rolled back: 1"));
  EXPECT_THAT(list("top/patch/store"), IsEmpty());
  EXPECT_THAT(refused({"-r", "1"}), HasSubstr("its backup was pruned"));
  pversions({"--verify"});
}

}  // namespace
}  // namespace berth::test
