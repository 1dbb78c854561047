#pragma once

#include <ev.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>

// The process's one event loop. A watcher works for as long as it exists. Its own callback must not destroy it, but can
// leave that to later().
namespace berth::loop {

using Action = std::function<void()>;

// Ends with stop(), or by throwing what a callback threw. It reaps every child process.
void run();
void stop();

// In place of waitpid, for a child that has ended. It returns the status.
void reapWith(int (*reap)(pid_t));

// Runs once the present round of events has been handled.
void later(Action action);

// Seconds on a clock that is never set, and that counts a suspend.
double now();

// Calls back for as long as a descriptor is ready.
class Ready {
 public:
  enum Kind : uint8_t { kToRead = EV_READ, kToWrite = EV_WRITE };

  Ready(int descriptor, Kind kind, Action action);
  Ready(const Ready&) = delete;
  Ready& operator=(const Ready&) = delete;
  ~Ready() { watch(false); }

  void watch(bool isOn);

 private:
  ev_io watcher_{};
  Action action_;
};

class Timer {
 public:
  explicit Timer(Action action);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  // Once, in place of any earlier setting.
  void set(double seconds);
  void cancel();
  [[nodiscard]] bool isSet() const { return watcher_.active != 0; }

 private:
  ev_timer watcher_{};
  Action action_;
};

class OnSignal {
 public:
  OnSignal(int signal, Action action);
  OnSignal(const OnSignal&) = delete;
  OnSignal& operator=(const OnSignal&) = delete;
  ~OnSignal();

 private:
  ev_signal watcher_{};
  Action action_;
};

// For the end of any child. Make it before the child.
class OnChild {
 public:
  explicit OnChild(std::function<void(pid_t, int status)> action);
  OnChild(const OnChild&) = delete;
  OnChild& operator=(const OnChild&) = delete;
  ~OnChild();

 private:
  uint64_t id_;
};

}  // namespace berth::loop
