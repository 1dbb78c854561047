#include "daemons/wire/event_loop.hpp"

#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <deque>
#include <exception>
#include <map>
#include <utility>

namespace berth::loop {
namespace {

int reapPlainly(pid_t child) {
  int status = 0;
  ::waitpid(child, &status, 0);
  return status;
}

// Not libev's default loop, which would reap children before their usage could be read.
struct Loop {
  struct ev_loop* events = ev_loop_new(EVFLAG_SIGNALFD | EVFLAG_NOENV);
  std::deque<Action> postponed;
  std::exception_ptr failure;
  bool isStopping = false;
  int (*reap)(pid_t) = reapPlainly;
  uint64_t lastListener = 0;
  std::map<uint64_t, std::function<void(pid_t, int)>> childListeners;
};

Loop& instance() noexcept {
  static Loop loop;
  if (loop.events == nullptr) {
    std::fputs("cannot start an event loop; the process may have no descriptors left\n", stderr);
    std::_Exit(1);
  }
  return loop;
}

void reapChildren() {
  Loop& loop = instance();
  for (siginfo_t child{}; ::waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid != 0;
       child = {}) {
    const int status = loop.reap(child.si_pid);
    // A listener may make or destroy others.
    for (auto next = loop.childListeners.begin(); next != loop.childListeners.end();) {
      const uint64_t id = next->first;
      next->second(child.si_pid, status);
      next = loop.childListeners.upper_bound(id);
    }
  }
}

// An exception cannot pass through libev.
template <typename Watcher>
void callBack(struct ev_loop*, Watcher* watcher, int) {
  try {
    if (!instance().failure) {
      (*static_cast<Action*>(watcher->data))();
    }
  } catch (...) {
    instance().failure = std::current_exception();
  }
}

}  // namespace

void run() {
  Loop& loop = instance();
  static const OnSignal onChild(SIGCHLD, reapChildren);
  later(reapChildren);
  while (true) {
    while (!loop.postponed.empty()) {
      const Action action = std::move(loop.postponed.front());
      loop.postponed.pop_front();
      action();
    }
    if (std::exchange(loop.isStopping, false)) {
      return;
    }
    ev_run(loop.events, EVRUN_ONCE);
    if (loop.failure) {
      std::rethrow_exception(std::exchange(loop.failure, nullptr));
    }
  }
}

void stop() { instance().isStopping = true; }

void reapWith(int (*reap)(pid_t)) { instance().reap = reap; }

void later(Action action) { instance().postponed.push_back(std::move(action)); }

double now() {
  timespec time{};
  ::clock_gettime(CLOCK_BOOTTIME, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

// NOLINTBEGIN(bugprone-sizeof-expression,bugprone-casting-through-void): in libev's macros
Ready::Ready(int descriptor, Kind kind, Action action) : action_(std::move(action)) {
  ev_io_init(&watcher_, callBack<ev_io>, descriptor, kind);
  watcher_.data = &action_;
  watch(kind == kToRead);
}

void Ready::watch(bool isOn) { (isOn ? ev_io_start : ev_io_stop)(instance().events, &watcher_); }

Timer::Timer(Action action) : action_(std::move(action)) {
  ev_init(&watcher_, callBack<ev_timer>);
  watcher_.data = &action_;
}

void Timer::set(double seconds) {
  cancel();
  ev_now_update(instance().events);
  ev_timer_set(&watcher_, seconds, 0);
  ev_timer_start(instance().events, &watcher_);
}

void Timer::cancel() { ev_timer_stop(instance().events, &watcher_); }

OnSignal::OnSignal(int signal, Action action) : action_(std::move(action)) {
  ev_signal_init(&watcher_, callBack<ev_signal>, signal);
  watcher_.data = &action_;
  ev_signal_start(instance().events, &watcher_);
}

OnSignal::~OnSignal() { ev_signal_stop(instance().events, &watcher_); }
// NOLINTEND(bugprone-sizeof-expression,bugprone-casting-through-void)

OnChild::OnChild(std::function<void(pid_t, int)> action) : id_(++instance().lastListener) {
  instance().childListeners[id_] = std::move(action);
}

OnChild::~OnChild() { instance().childListeners.erase(id_); }

}  // namespace berth::loop
