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

struct Redrawing::Thread {
  std::binary_semaphore stop{0};
  std::thread running;
};

Redrawing::Redrawing(std::function<void(int64_t)> draw) : thread_(std::make_unique<Thread>()) {
  using Clock = std::chrono::steady_clock;
  try {
    thread_->running = std::thread([&stop = thread_->stop, draw = std::move(draw), start = Clock::now()] {
      try {
        while (!stop.try_acquire_for(kTimeBetweenDrawings)) {
          if (hasStatusLine()) {
            draw(std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - start).count());
          }
        }
      } catch (const std::exception&) {  // the work goes on unseen
        std::ignore = clearStatusLine();
      }
    });
  } catch (const std::system_error&) {  // likewise at a limit on threads
    thread_.reset();
  }
}

Redrawing::~Redrawing() {
  if (thread_) {
    thread_->stop.release();
    thread_->running.join();
  }
  std::ignore = clearStatusLine();
}

Activity::Activity(std::string title, uint64_t total) {
  if (!hasStatusLine() || isTaken.exchange(true)) {
    return;
  }
  redrawing_ = std::make_unique<Redrawing>([this, title = std::move(title), total](int64_t age) {
    const uint64_t done = done_;
    const std::string count = total > 0 ? fmt::format("{} of {}, ", done, total) : fmt::format("{}, ", done);
    if (age > 0) {
      drawStatusLine(fmt::format("{}: {}{} s", title, total > 0 || done > 0 ? count : "", age));
    }
  });
}

Activity::~Activity() {
  if (redrawing_) {
    redrawing_.reset();
    isTaken = false;
  }
}

void Activity::hideAll() { isTaken = true; }

}  // namespace berth
