#pragma once

#include "daemons/scheduler/machine/timeline.hpp"

namespace berth::sched {

// The reservations that a job may use.
struct Access {
  std::string named;  // it runs only there, and starts only while that is on
  Words magnets;
};

// An advance or standing reservation.
class Reserved {
 public:
  Reserved(Reservation reservation, std::vector<HostId> hosts)
      : reservation_(std::move(reservation)), hosts_(std::move(hosts)) {}

  [[nodiscard]] const Reservation& operator*() const { return reservation_; }
  [[nodiscard]] const Reservation* operator->() const { return &reservation_; }
  [[nodiscard]] const std::vector<HostId>& hosts() const { return hosts_; }

  // The start itself if the job may begin then. Otherwise a later time, before which it may not.
  [[nodiscard]] Time postpone(const Access& access, Time start, Time length) const;
  // The next time at which it lets in a job that it keeps out now.
  [[nodiscard]] Time nextChange(Time now) const;

  [[nodiscard]] Window occurrenceAfter(Time time) const;

 private:
  Reservation reservation_;
  std::vector<HostId> hosts_;
  mutable std::map<Time, Window> known_;  // by the earliest time that has given each, since the local time is slow
};

using Calendar = std::vector<const Reserved*>;

Time postpone(const Calendar& calendar, const Access& access, Time start, Time length);
// The earliest start from that time on.
Time firstOpening(const Calendar& calendar, const Access& access, Time from, Time length);

}  // namespace berth::sched
