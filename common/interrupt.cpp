#include "common/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>
#include <tuple>

#include "common/error.hpp"

namespace berth {
namespace {

struct State {
  std::atomic<int> signal = 0;
  std::mutex mutex;
  std::set<pid_t> targets;
};

// Never destroyed: the watching thread may use it while the program exits.
State& state() {
  static auto* const instance = new State;
  return *instance;
}

void signalTargets(int signal) {
  const std::scoped_lock lock(state().mutex);
  for (const pid_t target : state().targets) {
    ::kill(target, signal);
  }
}

void watch(sigset_t signals) {
  int signal = 0;
  ::sigwait(&signals, &signal);
  state().signal = signal;
  signalTargets(SIGTERM);

  // A second Ctrl-C cuts the grace short.
  const timespec grace{.tv_sec = 3, .tv_nsec = 0};
  ::sigtimedwait(&signals, nullptr, &grace);
  signalTargets(SIGKILL);
}

}  // namespace

void watchForInterrupts() {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  std::ignore = std::signal(SIGCHLD, SIG_DFL);  // if inherited as ignored, exit statuses would be lost

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hangup{};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) {  // nohup keeps its meaning
    sigaddset(&signals, SIGHUP);
  }
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(watch, signals).detach();
}

bool interrupted() { return state().signal != 0; }

void throwIfInterrupted() {
  if (interrupted()) {
    throw Error("interrupted");
  }
}

void exitIfInterrupted() {
  if (const int signal = state().signal; signal != 0) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, signal);
    std::ignore = std::signal(signal, SIG_DFL);
    ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::ignore = std::raise(signal);
  }
}

void killOnInterrupt(pid_t target) {
  const std::scoped_lock lock(state().mutex);
  state().targets.insert(target);
  if (interrupted()) {
    ::kill(target, SIGTERM);
  }
}

void spareOnInterrupt(pid_t target) {
  const std::scoped_lock lock(state().mutex);
  state().targets.erase(target);
}

}  // namespace berth
