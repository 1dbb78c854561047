#pragma once

#include "daemons/scheduler/machine/machine.hpp"
#include "daemons/scheduler/policy/accounts.hpp"
#include "daemons/scheduler/queue/ranking.hpp"

namespace berth::sched {

// What an empty cluster could do for a demand.
struct Prospect {
  Reason obstacle = Reason::kNone;
  Usage usage{};  // of one job there
};

// The least that a demand's jobs need, for a glance that touches nothing else.
struct Footprint {
  int64_t cpus = 0;
  int64_t cpusOnOneNode = 0;
  Seats seats;  // of one licence that has a single instance, if that shortcut is on
  bool mayPreempt = false;
};

// What jobs want of the nodes of one partition, whoever they belong to and however long they are. If one of them does
// not fit, no longer one does.
struct Demand {
  size_t partition = 0;
  Footprint footprint;
  int64_t tier = 0;
  const Party* preemptingQos = nullptr;
  Placer placer;
  std::vector<LicenseWish> licenses;
  Access access;

  // Each is as of a version of the machine.
  mutable std::vector<const Pool*> pools;
  mutable uint64_t poolsVersion = 0;
  mutable Prospect prospect;
  mutable uint64_t prospectVersion = 0;

  Ranking ranking;
  Kind* first = nullptr;     // unless it is stuck
  std::optional<Rank> rank;  // of that, by which its partition lists it
  bool isStuck = false;
  size_t kinds = 0;
  const std::string* key = nullptr;

  [[nodiscard]] Demand pinnedTo(const Choices& choices) const {
    return {.partition = partition, .placer = placer.pinnedTo(choices), .licenses = licenses, .access = access};
  }
};

// A job in the queue. An array's waiting tasks are one.
struct Waiting {
  Time since = 0;
  JobId job = 0;
  mutable uint64_t tasks = 1;
  bool operator<(const Waiting& other) const { return std::tie(since, job) < std::tie(other.since, other.job); }
};

// The jobs that have the same request, in one partition. They go in the order of their arrival, so only the first is
// ranked.
struct Kind {
  enum class Place : uint8_t { kRanked, kAside, kAtGate, kStuck };

  Interned<Request> request;
  Demand* demand = nullptr;
  Payer* payer = nullptr;
  Time length = 0;
  std::set<Waiting> jobs;
  Rank rank;

  Place place = Place::kRanked;
  Gate* gate = nullptr;
  int64_t needAtGate = 0;
  Gate::Line* lineAtGate = nullptr;
  Gate::Line::iterator entryAtGate;

  // Why it waits, as of a version of the scheduler.
  mutable Reason obstacle = Reason::kNone;
  mutable uint64_t obstacleVersion = 0;
};

// One job of a kind, or one task of an array.
struct Slot {
  Kind* kind = nullptr;
  Waiting waiting;
  uint64_t task = 0;
  Rank rank;
};

inline Time lengthOf(const Request& request) {
  return request.timeLimit == kUnlimited ? kEndless : static_cast<Time>(std::min(request.timeLimit, kDurationLimit));
}

}  // namespace berth::sched
