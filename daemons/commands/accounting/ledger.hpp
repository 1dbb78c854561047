#pragma once

#include <map>

#include "daemons/model/job.hpp"

namespace berth::commands {

// What each user has held under each account, between two times.
class UsageLedger {
 public:
  struct Total {
    std::vector<double> held;  // unit-seconds of each resource
    std::optional<double> joules;
    uint64_t jobs = 0;

    void add(const Total& other);
  };

  // Account, then user.
  using Key = std::pair<std::string, std::string>;

  // The resources are cpu, mem, node and gres/NAME. Throws for another.
  UsageLedger(Time since, Time until, Words resources);

  // An attempt that lies partly outside counts with the part of its time, and of its energy, that is inside.
  void add(const Job& job, Time now);

  [[nodiscard]] const Words& resources() const { return resources_; }
  [[nodiscard]] const std::map<Key, Total>& totals() const { return totals_; }

 private:
  Time since_;
  Time until_;
  Words resources_;
  std::map<Key, Total> totals_;
};

}  // namespace berth::commands
