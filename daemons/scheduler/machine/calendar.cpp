#include "daemons/scheduler/machine/calendar.hpp"

namespace berth::sched {
namespace {

constexpr size_t kKnownLimit = 1000;
// Standing reservations repeat each week, so no gap is found by looking at more.
constexpr int kOccurrencesThatDiffer = 16;

}  // namespace

Window Reserved::occurrenceAfter(Time time) const {
  if (const auto after = known_.upper_bound(time); after != known_.begin() && time < std::prev(after)->second.end) {
    return std::prev(after)->second;
  }
  if (known_.size() > kKnownLimit) {
    known_.clear();
  }
  return known_[time] = reservation_.occurrenceAfter(time);
}

Time Reserved::postpone(const Access& access, Time start, Time length) const {
  if (access.named == reservation_.name) {
    return std::max(start, occurrenceAfter(start).begin);
  }
  const auto allowance = static_cast<Time>(reservation_.maxTime);
  if (length <= allowance || std::ranges::count(access.magnets, reservation_.name) > 0) {
    return start;
  }
  const Time end = windowOf(start, length).end;
  Window window = occurrenceAfter(start);
  for (int i = 0; i < kOccurrencesThatDiffer && window.begin < end; ++i, window = occurrenceAfter(window.end)) {
    if (std::min(window.end, end) - std::max(window.begin, start) > allowance) {
      return window.end == kNever ? kNever : window.end - allowance;
    }
  }
  return start;
}

Time Reserved::nextChange(Time now) const {
  const Window window = occurrenceAfter(now);
  const Time lastStretch = window.end == kNever ? kNever : window.end - static_cast<Time>(reservation_.maxTime);
  return std::min({window.begin > now ? window.begin : kNever, lastStretch > now ? lastStretch : kNever, window.end});
}

Time postpone(const Calendar& calendar, const Access& access, Time start, Time length) {
  Time latest = start;
  for (const Reserved* reserved : calendar) {
    latest = std::max(latest, reserved->postpone(access, start, length));
  }
  return latest;
}

Time firstOpening(const Calendar& calendar, const Access& access, Time from, Time length) {
  for (size_t tries = 0; tries <= calendar.size() * kOccurrencesThatDiffer && from < kNever; ++tries) {
    if (const Time before = std::exchange(from, postpone(calendar, access, from, length)); before == from) {
      return from;
    }
  }
  return kNever;
}

}  // namespace berth::sched
