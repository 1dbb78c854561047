#pragma once

#include "daemons/scheduler/queue/demand.hpp"

namespace berth::sched {

struct State;

// Nodes, licences and room within limits that are kept for a waiting job.
struct Plan : Booking {
  enum class Purpose : uint8_t {
    kPriority,
    kClaim,    // on what the jobs that it has preempted are about to leave; it begins at once
    kForecast  // only while a forecast is made
  };

  Purpose purpose = Purpose::kPriority;
  Time start = kNever;  // if no time was found, it books nothing
  Choices choices;
  std::vector<Seats> seats;
  const Payer* payer = nullptr;
  std::vector<Gate*> gates;
  bool isExtra = false;  // more than other jobs keeps it out, so it is not one of ReservationDepth
  bool isStale = false;  // it can no longer be kept
  // What it took to make, and how many shares had been given back by then.
  size_t work = 0;
  uint64_t freedBefore = 0;
};

class Plans {
 public:
  using ByJob = std::multimap<JobId, Plan>;

  explicit Plans(State& state) : state_(state) {}

  // It takes the place of `old`, if there is one.
  Plan& add(JobId job, const Kind& kind, Plan plan, const Plan* old = nullptr);
  void drop(JobId job, const Plan& plan);
  // Returns whether there were any.
  bool dropAll(JobId job);
  bool dropIf(const std::function<bool(const Plan&)>& isPicked);

  // Marks those plans as stale that no longer have their room on the node or in the licence.
  void check(const Timeline& timeline, bool onlyUnconfirmed);

  ByJob byJob;

 private:
  ByJob::iterator erase(ByJob::iterator entry);

  State& state_;
};

// What a job takes on those pools.
std::vector<Seats> seatsOn(const std::vector<LicenseWish>& wishes, const std::vector<const Pool*>& pools);
std::vector<Seats> seatsOn(const Demand& demand, const Choices& choices, const Machine& machine);
Usage usageOf(const Choices& choices, const Machine& machine);

}  // namespace berth::sched
