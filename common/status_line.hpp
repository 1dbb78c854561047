#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

// The last line of the terminal on standard error, where a long operation shows how far it has got.
namespace berth {

// False if standard error is no terminal or a dumb one, or if this process is in its background.
bool hasStatusLine();

// Cut to the terminal's width.
void drawStatusLine(std::string text);
// Makes way for other output, for as long as the result is kept. It prints nothing unless the line is drawn.
std::unique_lock<std::mutex> clearStatusLine();

// While it lives, a thread calls `draw` five times a second with its age in seconds. Then the line is cleared.
class Redrawing {
 public:
  explicit Redrawing(std::function<void(int64_t)> draw);
  Redrawing(const Redrawing&) = delete;
  Redrawing& operator=(const Redrawing&) = delete;
  ~Redrawing();

 private:
  struct Thread;

  std::unique_ptr<Thread> thread_;
};

// Once it has lived for a second, the line shows "TITLE: 12 of 340, 3 s" until it goes. One within another shows
// nothing.
class Activity {
 public:
  // With no total it shows the count alone, and no count until there is one.
  explicit Activity(std::string title, uint64_t total = 0);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  // From any thread.
  void advance(uint64_t count = 1) { done_ += count; }

  // For --quiet.
  static void hideAll();

 private:
  std::atomic<uint64_t> done_ = 0;
  std::unique_ptr<Redrawing> redrawing_;
};

}  // namespace berth
