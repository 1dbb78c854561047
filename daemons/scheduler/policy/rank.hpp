#pragma once

#include "daemons/model/job_id.hpp"

namespace berth::sched {

// A job's place in the queue. The lesser goes first.
struct Rank {
  int64_t tier = 0;
  double key = 0;  // its priority, less what every job gains with time
  JobId job = 0;

  bool operator==(const Rank&) const = default;
  bool operator<(const Rank& other) const {
    if (tier != other.tier) {
      return tier > other.tier;
    }
    return key != other.key ? key > other.key : job < other.job;
  }
};

}  // namespace berth::sched
