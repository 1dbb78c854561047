#pragma once

#include "daemons/model/config.hpp"
#include "daemons/scheduler/machine/timeline.hpp"

namespace berth::sched {

// One instance of a shared resource. Its units count as the timeline's CPUs.
struct License {
  const LicenseConfig* config = nullptr;
  Timeline timeline;

  [[nodiscard]] bool servesAll() const { return config->nodes.empty(); }
  [[nodiscard]] Time firstRoom(int64_t count, Time from, Time length, Time now, const View& view) const;
};

// So many units of one instance.
struct Seats {
  License* license = nullptr;
  int64_t count = 0;
  bool operator==(const Seats&) const = default;
};

// What a job asks for of one name. It takes that from each instance that serves one of its nodes.
struct LicenseWish {
  std::vector<License*> instances;
  int64_t count = 0;

  // Nothing if no instance that is large enough serves a node that has these local ones.
  [[nodiscard]] License* instanceAmong(const std::vector<License*>& local) const;
};

std::vector<License> makeLicenses(const std::vector<LicenseConfig>& configs);
std::vector<LicenseWish> wishesFor(const std::vector<Gres>& wanted, std::vector<License>& licenses);

}  // namespace berth::sched
