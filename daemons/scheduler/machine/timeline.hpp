#pragma once

#include "daemons/model/job_id.hpp"
#include "daemons/model/reservation.hpp"
#include "daemons/scheduler/placement/amount.hpp"

namespace berth::sched {

// The length of a job that has no time limit.
constexpr Time kEndless = kNever;

inline Window windowOf(Time begin, Time length) { return {begin, std::min(begin + length, kNever)}; }

// What a waiting job has been promised.
struct Booking {
  Window window;
  size_t partition = 0;
  bool isConfirmed = true;  // within a pass, only once its job has had its turn
};

// The bookings that a job has to respect: those that are confirmed, and perhaps all of one partition.
struct View {
  const Booking* own = nullptr;
  std::optional<size_t> partition;
  bool isBlind = false;

  [[nodiscard]] bool sees(const Booking& booking) const {
    return !isBlind && &booking != own && (booking.isConfirmed || booking.partition == partition);
  }
};

// Availability over time, of a node or of a licence: what is free now, and each change to come.
class Timeline {
 public:
  explicit Timeline(Amount total = {}) : free_(std::move(total)) {}

  // A job that is past its end is expected to go in the next second.
  void hold(JobId job, Time end, Amount amount);
  void release(JobId job, Time end);
  void book(const Booking& booking, const Amount& amount);
  void unbook(const Booking& booking);
  // With only the bookings.
  [[nodiscard]] Timeline emptied(Amount total) const;

  [[nodiscard]] const Amount& free() const { return free_; }
  [[nodiscard]] bool isBooked() const { return !bookings_.empty(); }
  [[nodiscard]] const std::vector<const Booking*>& bookings() const { return bookings_; }  // the earliest first
  [[nodiscard]] Time firstEnd() const;

  // What is free all through the window.
  [[nodiscard]] Amount room(Window window, Time now, const View& view) const;
  // The most that can be free at the start of the earliest booking.
  [[nodiscard]] Amount roomBesideFirstBooking() const;
  // The first time after that one at which anything changes.
  [[nodiscard]] Time nextChange(Time time, Time now) const;

  // The earliest start, from that time on, at which what is free is enough for so long.
  template <typename IsEnough>
  [[nodiscard]] Time firstRoom(Time from, Time length, Time now, const View& view, IsEnough isEnough) const {
    Time start = kNever;
    scan(from, now, view, [&](Time time, const Amount& level) {
      if (start != kNever && time >= start + length) {
        return false;
      }
      start = isEnough(level) ? std::min(start, time) : kNever;
      return start == kNever || mayFallAfter(time);
    });
    return start;
  }

 private:
  struct Change {
    Time time = 0;
    JobId job = 0;
    const Booking* booking = nullptr;  // in place of a job
    Amount amount;
  };

  void insert(Change change);
  [[nodiscard]] bool mayFallAfter(Time time) const { return isBooked() && bookings_.back()->window.begin > time; }

  // Shows the level at `from` and after each later change, for as long as `visit` returns true.
  template <typename Visit>
  void scan(Time from, Time now, const View& view, Visit visit) const {
    Amount level = free_;
    auto next = changes_.begin();
    const auto applyUpTo = [&](Time time, bool bookings, bool ends) {
      for (; next != changes_.end() && next->time <= time; ++next) {
        if (next->booking != nullptr ? bookings && view.sees(*next->booking) : ends) {
          level.add(next->amount);
        }
      }
    };
    if (from <= now) {
      applyUpTo(now, true, false);
      if (!visit(now, level)) {
        return;
      }
      next = changes_.begin();
      applyUpTo(now, false, true);
    }
    for (Time time = std::max(from, now + 1); time < kNever; time = next == changes_.end() ? kNever : next->time) {
      applyUpTo(time, true, true);
      if (!visit(time, level)) {
        return;
      }
    }
  }

  Amount free_;
  std::vector<Change> changes_;  // by time
  std::vector<const Booking*> bookings_;
};

}  // namespace berth::sched
