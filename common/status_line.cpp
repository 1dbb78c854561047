#include "common/status_line.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <semaphore>
#include <thread>
#include <tuple>
#include <utility>

#include "common/process.hpp"

namespace berth {
namespace {

constexpr std::chrono::milliseconds kQuietTime(1000);
constexpr std::chrono::milliseconds kTimeBetweenDrawings(200);
constexpr const char* kClearLine = "\r\x1b[K";

std::mutex drawing;
bool isDrawn = false;
std::atomic<bool> isTaken = false;  // by an activity

}  // namespace

bool hasStatusLine() {
  return ::tcgetpgrp(STDERR_FILENO) == ::getpgrp() && variable(userEnvironment(), "TERM") != "dumb";
}

// A closed or full standard error must not stop the work.
void drawStatusLine(std::string text) {
  winsize size{};
  ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  std::ranges::replace_if(text, [](char c) { return c < ' ' || c > '~'; }, ' ');
  const std::scoped_lock lock(drawing);
  std::ignore = std::fputs((kClearLine + text.substr(0, size.ws_col > 0 ? size.ws_col - 1U : 79U)).c_str(), stderr);
  isDrawn = true;
}

std::unique_lock<std::mutex> clearStatusLine() {
  std::unique_lock lock(drawing);
  if (std::exchange(isDrawn, false)) {
    std::ignore = std::fputs(kClearLine, stderr);
  }
  return lock;
}

class Activity::Drawer {
 public:
  Drawer(std::string title, uint64_t total, const std::atomic<uint64_t>& done)
      : thread_([this, title = std::move(title), total, &done] { drawUntilStopped(title, total, done); }) {}
  Drawer(const Drawer&) = delete;
  Drawer& operator=(const Drawer&) = delete;
  ~Drawer() {
    stop_.release();
    thread_.join();
    std::ignore = clearStatusLine();
    isTaken = false;
  }

 private:
  void drawUntilStopped(const std::string& title, uint64_t total, const std::atomic<uint64_t>& done) {
    const auto start = std::chrono::steady_clock::now();
    for (auto pause = kQuietTime; !stop_.try_acquire_for(pause); pause = kTimeBetweenDrawings) {
      const std::string count =
          total > 0 ? fmt::format("{} of {}, ", done.load(), total) : fmt::format("{}, ", done.load());
      const auto age = std::chrono::duration_cast<std::chrono::seconds>(std::chrono::steady_clock::now() - start);
      if (hasStatusLine()) {
        drawStatusLine(fmt::format("{}: {}{} s", title, total > 0 || done > 0 ? count : "", age.count()));
      }
    }
  }

  std::binary_semaphore stop_{0};
  std::thread thread_;
};

Activity::Activity(std::string title, uint64_t total) {
  if (hasStatusLine() && !isTaken.exchange(true)) {
    try {
      drawer_ = std::make_unique<Drawer>(std::move(title), total, done_);
    } catch (const std::system_error&) {  // at a limit on threads, the work goes on unseen
      isTaken = false;
    }
  }
}

Activity::~Activity() = default;

void Activity::hideAll() { isTaken = true; }

}  // namespace berth
