#pragma once

#include "daemons/model/config.hpp"

namespace berth::sched {

// CPU seconds in decaying windows, which begin at multiples of FSInterval.
class Ledger {
 public:
  explicit Ledger(const Settings& settings)
      : interval_(static_cast<Time>(settings.fairShareInterval)),
        depth_(static_cast<Time>(settings.fairShareDepth)),
        decay_(settings.fairShareDecay) {}

  // For so many CPUs all through that time. Below zero, it takes usage back.
  void charge(Window window, int64_t cpus);
  // From now on, so many more CPUs are charged as time passes.
  void addRate(int64_t cpus, Time now);
  void add(const std::vector<UsageRecord::Part>& parts);

  [[nodiscard]] double decayed(Time now);
  // Those that still count, the latest first.
  [[nodiscard]] std::vector<UsageRecord::Part> parts(Time now);

 private:
  void add(Time window, int64_t cpuSeconds);

  Time interval_;
  Time depth_;
  double decay_;
  std::vector<int64_t> windows_;  // the latest first
  Time latest_ = 0;
  int64_t rate_ = 0;
  Time chargedUntil_ = 0;
};

// By how many points a party's percentage of all usage is below its target.
double shortfall(const FairShareTarget& target, double used, double delivered);

}  // namespace berth::sched
