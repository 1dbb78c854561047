#pragma once

#include "daemons/host/call_watch.hpp"
#include "daemons/wire/connection.hpp"
#include "daemons/wire/orders.hpp"
#include "daemons/wire/plugin_messages.hpp"

namespace berth::agent {

// Keeps the node's gatherer running. A plugin that hangs or crashes it is left out for a while, so the others go on.
class Gathering {
 public:
  // The folder lasts for one boot.
  Gathering(fs::path folder, std::function<void()> onPower)
      : folder_(std::move(folder)), onPower_(std::move(onPower)) {}
  Gathering(const Gathering&) = delete;
  Gathering& operator=(const Gathering&) = delete;
  ~Gathering() { stop(); }

  // Returns what the keepers have to know. `local` are the host's own settings.
  Metering setUp(const Settings& settings, const Settings& local, const std::string& node);
  [[nodiscard]] const std::optional<Power>& power() const { return power_; }

 private:
  std::string find(const std::string& setting, const Settings& settings);
  void report(const std::string& setting, const std::string& problem);
  void start();
  void stop();
  void onNews(const GathererNews& news);
  void onExit(pid_t child, int status);
  void onFailure(const std::string& how);
  void checkForHang();

  fs::path folder_;
  std::function<void()> onPower_;
  GathererSetup setup_;
  Words names_;  // of its plugins, as in the settings
  std::map<std::string, std::string> problems_;
  std::optional<Power> power_;
  SeriesSet leftOut_ = 0;

  File listener_;
  CallWatch watch_;
  pid_t process_ = 0;
  std::unique_ptr<Connection> connection_;
  uint32_t callsSeen_ = 0;
  int checksInCall_ = 0;
  loop::Timer checking_{[this] { checkForHang(); }};
  loop::Timer restarting_{[this] { start(); }};
  loop::Timer forgiving_{[this] {
    leftOut_ = 0;
    start();
  }};
  loop::OnChild onChild_{[this](pid_t child, int status) { onExit(child, status); }};
};

}  // namespace berth::agent
