#pragma once

#include "daemons/model/party.hpp"

namespace berth {

struct Request;

// Later than anything that is planned.
constexpr Time kNever = Time{1} << 40;

// From `begin` up to, but not including, `end`.
struct Window {
  Time begin = kNever;
  Time end = kNever;
  BERTH_FIELDS(begin, end)
};

// Whole nodes that are set aside, once or again and again. reservation_options.cpp says what each member means.
struct Reservation {
  std::string name;
  std::string nodes;
  Time start = 0;  // of a standing one: no occurrence begins earlier
  Seconds duration = kUnlimited;
  // A standing one goes by the local clock, which may be set forward or back within an occurrence.
  uint32_t days = 0;  // a bit for each, from Sunday
  Seconds clock = 0;  // its start, after midnight
  Words users;
  Words groups;
  Words accounts;
  Words qos;
  Seconds maxTime = 0;
  bool isMaintenance = false;
  bool isMagnetic = false;
  bool ignoresJobs = false;
  bool mayOverlap = false;
  // From which the nodes are chosen, if none are named.
  std::string partition;
  uint64_t nodeCount = 0;
  uint64_t cpuCount = 0;
  BERTH_FIELDS(name, nodes, start, duration, days, clock, users, groups, accounts, qos, maxTime, isMaintenance,
               isMagnetic, ignoresJobs, mayOverlap, partition, nodeCount, cpuCount)

  [[nodiscard]] bool isSound() const;
  // The first occurrence that ends after that time.
  [[nodiscard]] Window occurrenceAfter(Time time) const;
  // One match in any of its lists is enough.
  [[nodiscard]] bool lists(const Request& request) const;
  // Whether a job may name it.
  [[nodiscard]] bool admits(const Request& request) const;
  // As in MON,TUE
  [[nodiscard]] std::string daysText() const;
};

// A reservation while its settings are read.
struct ReservationDraft : Reservation {
  std::string startText;
  std::string endText;
  bool isWeekly = false;

  // From Key=Value. Key+=Value and Key-=Value change a list, the flags or the duration.
  void apply(const std::string& setting);
  // Works out its times. Throws if something is missing or does not agree.
  [[nodiscard]] Reservation finish(Time now) const;
};

}  // namespace berth
