#pragma once

#include "daemons/store/store.hpp"
#include "daemons/wire/connection.hpp"

namespace berth::controller {

// Passes the records of ended jobs on to the jobcomp plugin, in a process of its own. They wait in the database until
// it has made them durable.
class CompletionFeed {
 public:
  // Calls back, and then needs tend(), when there is something to do.
  explicit CompletionFeed(loop::Action wake) : wake_(std::move(wake)) {}
  CompletionFeed(const CompletionFeed&) = delete;
  CompletionFeed& operator=(const CompletionFeed&) = delete;
  ~CompletionFeed() { stop(); }

  // Before each commit.
  void settle(Store& store);
  // After it. `fallback` is the location if the settings have none.
  void tend(Store& store, const Settings& settings, const fs::path& fallback);

 private:
  void start();
  void stop();
  void onAnswer(const std::string& problem);

  loop::Action wake_;
  pid_t process_ = 0;
  std::unique_ptr<Connection> connection_;
  int64_t lastSent_ = 0;  // zero unless a batch is under way
  bool isWritten_ = false;
  bool hasMore_ = false;
  std::string problem_;
  loop::Timer resting_{[this] { wake_(); }};
  loop::Timer deadline_{[this] { onAnswer("the plugin hangs"); }};
  loop::OnChild onChild_{[this](pid_t child, int) { process_ = child == process_ ? 0 : process_; }};
};

}  // namespace berth::controller
