#pragma once

#include "daemons/patching/renewal.hpp"

namespace berth::controller {

// What a controller has, whether it is active or stands by.
struct Station {
  DaemonOptions options;
  fs::path state;
  fs::path socket;
  fs::path log;
  std::string name;  // among the daemons
  patching::Renewal& renewal;
};

// What a controller says of itself to a monitor.
struct Standing {
  bool isActive = false;
  std::string trouble;
  std::string metrics;  // in Prometheus's text format
};

// One of a controller's two ways to be.
class Duty {
 public:
  Duty() = default;
  Duty(const Duty&) = delete;
  Duty& operator=(const Duty&) = delete;
  virtual ~Duty() = default;

  // Ends the event loop, once all is stored.
  virtual void stop() = 0;
  virtual void rereadConfig() = 0;
  virtual Standing standing(bool withMetrics) = 0;
};

// By default, this host.
Words controllerHostsOf(const Settings& settings);
// Throws if the file is bad, or has a change that needs a restart.
Config reloadConfig(const DaemonOptions& options, const Settings& present);

}  // namespace berth::controller
