// Fails every operation of an install, a rollback and their recoveries in turn, on a simulated disk. Then kills real
// ones.
#include <csignal>

#include "buildtools/patch/commands/site.hpp"
#include "buildtools/patch/install/execute.hpp"
#include "buildtools/patch/install/install.hpp"
#include "tests/support/patching.hpp"
#include "tests/support/simulated_disk.hpp"

namespace berth::test {
namespace {

constexpr const char* kSettings = "[settings]\nSpeed = 2\nNew = 'yes'";

// The parameter says whether the action is a rollback.
class Crashes : public Patching, public testing::WithParamInterface<bool> {
 protected:
  Crashes() {
    makeTrees();
    patch_ = patch::readPatch(at(makePatch(1, "old", "new", kSettings)));
    start_.emplace(patch::RealDisk(at("top")));
    patch::Tree(*start_, false).makeState();
    old_ = describeTree(*start_, true);
    SimulatedDisk patched(static_cast<const patch::Disk&>(*start_));
    act(patched, false);
    new_ = describeTree(patched, false);
    if (GetParam()) {
      start_->become(patched);
    }
    start_->cutPower(0);
    disk.emplace(static_cast<const patch::Disk&>(*start_));
  }

  void act(SimulatedDisk& on, bool rollBack) const {
    const patch::Tree tree(on, false);
    patch::Situation situation(tree);
    patch::execute(tree,
                   rollBack ? patch::planRollback("1", situation) : patch::planInstall(patch_, "", situation, true));
  }

  // Returns whether the action reported success. False also once `first` is past its last operation.
  bool actFailing(size_t first, size_t last, int error, bool readsToo) {
    disk->become(*start_);
    disk->failAt(first, last, error, readsToo);
    return errorOf([&] { act(*disk, GetParam()); }) == "no error";
  }

  static std::string recover(SimulatedDisk& on) {
    return errorOf([&] { patch::recover(patch::Tree(on, false)); });
  }

  // Whether the tree is exactly old or exactly new, as its history says, and can go on from there.
  testing::AssertionResult isSound(SimulatedDisk& on, bool reportedDone) const {
    const std::string recovery = recover(on);
    on.cutPower(0);
    bool isPatched = false;
    const std::string history =
        errorOf([&] { isPatched = !patch::History::load(patch::Tree(on, false)).installed("").empty(); });
    if (recovery != "no error" || history != "no error" || (reportedDone && isPatched == GetParam())) {
      return testing::AssertionFailure() << recovery << "; " << history << "; patched: " << isPatched;
    }
    const std::string found = describeTree(on, !isPatched);
    if (found != (isPatched ? new_ : old_)) {
      return testing::AssertionFailure() << found << "is not\n" << (isPatched ? new_ : old_);
    }
    const std::string next = errorOf([&] { act(on, isPatched); });
    return next == "no error" && describeTree(on, isPatched) == (isPatched ? old_ : new_)
               ? testing::AssertionSuccess()
               : testing::AssertionFailure() << "then: " << next;
  }

  std::optional<SimulatedDisk> disk;

 private:
  patch::Patch patch_;
  std::optional<SimulatedDisk> start_;
  std::string old_;
  std::string new_;
};

TEST_P(Crashes, APowerCutAtAnyWrite) {
  size_t point = 0;
  for (bool more = true; more; ++point) {
    for (unsigned seed = 0; seed < 12; ++seed) {
      const bool done = actFailing(point, SIZE_MAX, EIO, false);
      more = disk->hasFailed();
      disk->cutPower(seed);
      ASSERT_TRUE(isSound(*disk, done)) << "at " << point << ", seed " << seed;
    }
  }
  EXPECT_GT(point, 80);
}

// The first crash is a power cut or, with nothing lost, a kill.
TEST_P(Crashes, AndAnotherAtAnyWriteOfTheRecovery) {
  SimulatedDisk second(static_cast<const patch::Disk&>(*disk));
  for (size_t point = 0; !actFailing(point, SIZE_MAX, EIO, false); ++point) {
    if (point % 2 == 0) {
      disk->cutPower(static_cast<unsigned>(point));
    }
    bool more = true;
    for (size_t again = 0; more; ++again) {
      second.become(*disk);
      second.failAt(again, SIZE_MAX, EIO, false);
      recover(second);
      more = second.hasFailed();
      second.cutPower(static_cast<unsigned>(again % 4 * (point + again)));
      ASSERT_TRUE(isSound(second, false)) << "at " << point << ", then " << again;
    }
  }
}

TEST_P(Crashes, OneErrorAtAnyOperationIsUndoneAtOnce) {
  for (const int error : {ENOSPC, EIO}) {
    bool more = true;
    for (size_t point = 0; more; ++point) {
      const bool done = actFailing(point, point, error, error == EIO);
      more = disk->hasFailed();
      disk->heal();
      ASSERT_FALSE(patch::isInterrupted(patch::Tree(*disk, false))) << point;
      ASSERT_TRUE(isSound(*disk, done)) << "at " << point;
    }
  }
}

TEST_P(Crashes, AreNoticedOnADiskThatIgnoresSync) {
  disk->ignoresSync = true;
  ASSERT_TRUE(actFailing(SIZE_MAX, SIZE_MAX, 0, false));
  disk->cutPower(1);
  EXPECT_FALSE(isSound(*disk, true));
}

INSTANTIATE_TEST_SUITE_P(Simulated, Crashes, testing::Bool(),
                         [](const auto& action) { return action.param ? "Rollback" : "Install"; });

// strace sends SIGKILL as the Nth call of a kind begins.
TEST_F(Patching, ARealKillAtAnyChangeLeavesOldOrNew) {
  makeTrees();
  const std::string file = makePatch(1);
  const std::string old = tree("top", true);
  patchinstall({file});
  size_t kills = 0;
  for (const bool rollBack : {true, false}) {
    for (const char* call : {"renameat", "unlinkat", "mkdirat", "linkat", "fsync"}) {
      for (int number = 1, status = 1; status != 0; ++number) {
        if ((!pversions().contains("none")) != rollBack) {
          patchinstall(rollBack ? Arguments{file} : Arguments{"-r", "1"});
        }
        environment["ASAN_OPTIONS"] = "detect_leaks=0";  // which cannot work under ptrace
        status = capture(command(Arguments{"strace", "-f", "-o/dev/null", fmt::format("-etrace={}", call),
                                           fmt::format("-einject={}:signal=KILL:when={}", call, number)} +
                                 program("patchinstall") +
                                 Arguments{"--silent", "--allow-unsigned", rollBack ? "-r" : "--", file}))
                     .status;
        ASSERT_THAT(status, testing::AnyOf(0, 128 + SIGKILL));
        kills += status != 0 ? 1 : 0;
        patchinstall({"--recover"});
        const bool isOld = pversions().contains("none");
        ASSERT_EQ(tree("top", isOld), isOld ? old : tree("new")) << call << " " << number;
      }
    }
  }
  EXPECT_GT(kills, 100);
}

}  // namespace
}  // namespace berth::test
