#pragma once

#include "daemons/model/config.hpp"
#include "daemons/simulator/trace.hpp"

namespace berth::simulator {

// A job that ran to its end. Its wait is all the time from its submission in which its last attempt did not run.
struct Replayed {
  Time submitted = 0;
  Seconds wait = 0;
  Seconds run = 0;
  uint64_t cpus = 0;

  // With runs of under ten seconds counted as ten, so that they do not outweigh all others.
  [[nodiscard]] double boundedSlowdown() const;
};

struct Result {
  std::string name;
  std::vector<Replayed> outcomes;
  Skipped skipped;
  uint64_t preemptions = 0;
  double meanWait = 0;
  Seconds maxWait = 0;
  double meanSlowdown = 0;
  double utilization = 0;  // from the first submission to the last end
};

// The NodeName line of the machine that the trace is from.
std::string nodesOf(const Trace& trace);

// Its users are user1, user2 and so on, and its groups and accounts group1 and so on. A job of queue 1 goes to the
// partition queue1 and has the QOS queue1, where there are such.
Result replay(const Trace& trace, Config config);

}  // namespace berth::simulator
