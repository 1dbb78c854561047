#pragma once

#include "daemons/scheduler/plans.hpp"
#include "daemons/scheduler/policy/priority.hpp"
#include "daemons/scheduler/queue/queue.hpp"
#include "daemons/scheduler/scheduler.hpp"
#include "daemons/scheduler/tenancy.hpp"

namespace berth::sched {

// All that the scheduler's parts share.
struct State {
  // Those of one partition, as of a version of the machine.
  struct Extent {
    std::vector<const Pool*> pools;
    uint64_t cpus = 0;
    uint64_t version = 0;
  };

  const Config& config;
  Time now = 0;
  std::vector<License> licenses = makeLicenses(config.licenses);
  std::map<std::string, Reserved> reservations;
  Machine machine{config, licenses};
  Accounts accounts{config.settings, config.parties};
  Tenancy tenancy{*this};
  Plans plans{*this};
  Queue queue{*this, config.partitions.size()};

  // A job that did not fit may fit now. Otherwise a pass looks only at the demands that are touched.
  bool hasGained = true;
  bool mayUnstick = false;
  Time nextAlarm = kNever;    // of a reservation
  Time nextDue = kNever;      // of a plan
  uint64_t freed = 0;         // shares, ever
  uint64_t evictionWork = 0;  // nodes that were looked at for their victims, ever
  // Changes with anything that a waiting job's reason or forecast depends on.
  uint64_t version = 1;
  std::map<JobId, Forecast> forecasts;
  uint64_t forecastVersion = 0;
  std::vector<Extent> extents = std::vector<Extent>(config.partitions.size());

  const Extent& extentOf(size_t partition);
  Claimant claimant(const Request& request, size_t partition, Payer& payer, Time since);

  // Those that are still there.
  template <typename Visit>
  void forEachPartition(const Request& request, Visit visit) const {
    for (std::string_view rest = request.partitions; !rest.empty();) {
      const std::string_view name = rest.substr(0, rest.find(','));
      if (const auto found = std::ranges::find(config.partitions, name, &PartitionConfig::name);
          found != config.partitions.end()) {
        visit(static_cast<size_t>(found - config.partitions.begin()));
      }
      rest.remove_prefix(std::min(name.size() + 1, rest.size()));
    }
  }
};

// In pass.cpp. If the budget runs out first, it sets hasGained, so that another follows.
void runPass(State& state, Actor& actor, int64_t& budget);
// In forecast.cpp.
std::map<JobId, Forecast> makeForecasts(State& state);

}  // namespace berth::sched
