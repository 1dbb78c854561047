#include "daemons/scheduler/machine/timeline.hpp"

namespace berth::sched {

void Timeline::insert(Change change) {
  const auto place = std::ranges::upper_bound(changes_, change.time, {}, &Change::time);
  changes_.insert(place, std::move(change));
}

void Timeline::hold(JobId job, Time end, Amount amount) {
  free_.add(amount, -1);
  insert({end, job, nullptr, std::move(amount)});
}

void Timeline::release(JobId job, Time end) {
  const auto found =
      std::ranges::find(std::ranges::lower_bound(changes_, end, {}, &Change::time), changes_.end(), job, &Change::job);
  free_.add(found->amount);
  changes_.erase(found);
}

void Timeline::book(const Booking& booking, const Amount& amount) {
  Amount taken;
  taken.add(amount, -1);
  insert({booking.window.begin, 0, &booking, std::move(taken)});
  insert({booking.window.end, 0, &booking, amount});
  const auto beginOf = [](const Booking* each) { return each->window.begin; };
  bookings_.insert(std::ranges::upper_bound(bookings_, booking.window.begin, {}, beginOf), &booking);
}

void Timeline::unbook(const Booking& booking) {
  std::erase_if(changes_, [&](const Change& change) { return change.booking == &booking; });
  std::erase(bookings_, &booking);
}

Timeline Timeline::emptied(Amount total) const {
  Timeline empty(std::move(total));
  std::ranges::copy_if(changes_, std::back_inserter(empty.changes_), &Change::booking);
  empty.bookings_ = bookings_;
  return empty;
}

Time Timeline::firstEnd() const {
  const auto found = std::ranges::find(changes_, nullptr, &Change::booking);
  return found == changes_.end() ? kNever : found->time;
}

Amount Timeline::room(Window window, Time now, const View& view) const {
  if (!isBooked() && window.begin <= now) {
    return free_;
  }
  Amount least;
  bool isFirst = true;
  scan(window.begin, now, view, [&](Time time, const Amount& level) {
    if (std::exchange(isFirst, false)) {
      least = level;
    } else if (time < window.end) {
      least.lowerTo(level);
    }
    return time < window.end && mayFallAfter(time);
  });
  return least;
}

Amount Timeline::roomBesideFirstBooking() const {
  Amount level = free_;
  for (const Change& change : changes_) {
    if (change.time > bookings_.front()->window.begin) {
      break;
    }
    if (change.booking == nullptr || change.booking == bookings_.front()) {
      level.add(change.amount);
    }
  }
  level.lowerTo(free_);
  return level;
}

Time Timeline::nextChange(Time time, Time now) const {
  if (time <= now) {
    return now + 1;
  }
  const auto next = std::ranges::upper_bound(changes_, time, {}, &Change::time);
  return next == changes_.end() ? kNever : next->time;
}

}  // namespace berth::sched
