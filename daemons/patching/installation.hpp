#pragma once

#include <array>

#include "common/process.hpp"
#include "daemons/host/daemon.hpp"

// The install that this program is part of. All that is known of its patches comes from its own patchinstall.
namespace berth::patching {

// What tells one content of a file from the next: its size and time. Zeros if it is not there.
using Stamp = std::array<int64_t, 3>;
Stamp stampOf(const fs::path& file);

struct Patches {
  std::string base;  // the version before them
  Words builds;
  Words settings;     // that they made in berth.conf, each Key=Value
  Words retiredKeys;  // of the settings that only patches which were rolled back have
};

class Installation {
 public:
  // Nothing for a program that runs from a build folder.
  static const Installation* own();

  [[nodiscard]] const fs::path& top() const { return top_; }
  [[nodiscard]] fs::path stateFile(std::string_view name) const { return state_ / name; }
  // The same for every program that has this tree on this host.
  [[nodiscard]] std::string place() const;
  [[nodiscard]] bool isWritable() const;

  // Throws while the tree is half patched, or if its pversions fails.
  [[nodiscard]] Patches patches() const;
  [[nodiscard]] Command patchinstall(const Arguments& arguments) const;

  // Undoes what a patchinstall that has died left half done or on trial, if this user may. Returns what went wrong.
  [[nodiscard]] std::string recover() const;

 private:
  explicit Installation(const fs::path& prefix);

  fs::path prefix_;
  fs::path top_;
  fs::path state_;
};

// A private cluster has a berth.conf of its own, and also gets the settings that patches have made in the tree's. A
// setting that an admin has left behind after a rollback keeps no daemon from starting.
Config loadDaemonConfig(const DaemonOptions& options);
// For an agent, which need not have a file.
Settings loadAgentSettings(const DaemonOptions& options);

}  // namespace berth::patching
