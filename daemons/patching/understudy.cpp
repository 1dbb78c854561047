#include "daemons/patching/understudy.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "common/error.hpp"
#include "common/install_tree.hpp"
#include "daemons/patching/waiting.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::patching {
namespace {

constexpr int kTicksInSecond = 20;
constexpr double kRestartWait = 5;
constexpr int kSupervisorWait = 2;  // seconds; systemd takes one

void tick() { ::usleep(1'000'000 / kTicksInSecond); }

struct Understudy {
  const Installation& tree;
  Stamp trial = stampOf(tree.stateFile(kTrialFile));
  Stamp history = stampOf(tree.stateFile(kHistoryFile));
  ProcessHandle daemon{::getpid()};

  // Returns whether the patch was taken back.
  [[nodiscard]] bool awaitVerdict() const {
    for (int ticks = 1; stampOf(tree.stateFile(kTrialFile)) == trial; ++ticks, tick()) {
      if (ticks % kTicksInSecond == 0 && daemon.hasEnded()) {
        std::ignore = tree.recover();  // in case the patchinstall that holds the trial has died too
      }
    }
    return !fs::exists(tree.stateFile(kTrialFile)) && stampOf(tree.stateFile(kHistoryFile)) != history;
  }

  // The lifeline ends when the patched program does, by dying or by restarting.
  void play(const File& lifeline, const Arguments& command, const fs::path& socket) const {
    if (!awaitVerdict()) {
      return;
    }
    if (!isReadable(lifeline, 0)) {
      daemon.signal(SIGUSR2);
    }
    if (!isReadable(lifeline, kRestartWait)) {
      daemon.signal(SIGKILL);
    }
    if (!daemon.hasEnded(1)) {
      return;
    }
    for (int ticks = 0; !connectLocally(socket); ++ticks, tick()) {
      if (ticks == kSupervisorWait * kTicksInSecond) {
        replaceWith(command);
      }
    }
  }
};

}  // namespace

File leaveUnderstudy(const Installation& tree, const Arguments& command, const fs::path& socket) {
  const Understudy understudy{tree};
  if (understudy.trial == Stamp()) {
    return {};
  }
  auto [watched, held] = File::pipe("the lifeline");
  if (::fork() != 0) {
    ::fcntl(held.descriptor(), F_SETFD, 0);
    return std::move(held);
  }
  try {
    ::prctl(PR_SET_NAME, "berth-stand-in");
    held.close();
    understudy.play(watched, command, socket);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", command[0].c_str(), error.what());
  }
  ::_exit(0);
}

}  // namespace berth::patching
