#include "daemons/model/reservation.hpp"

#include <algorithm>
#include <ctime>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/job.hpp"

namespace berth {
namespace {

constexpr Time kDay = 86400;
constexpr uint32_t kWeek = 7;

std::tm localParts(Time time) {
  std::tm parts{};
  ::localtime_r(&time, &parts);
  return parts;
}

// A reading of the local clock, as the time at which UTC has that reading.
Time readingAt(Time time) { return time + localParts(time).tm_gmtoff; }

// A reading that comes twice gives the earlier or the later time. One that is skipped goes by the clock as it was.
Time timeOfReading(Time reading, bool takesLater) {
  const Time byOldClock = reading - localParts(reading - kDay).tm_gmtoff;
  const Time byNewClock = reading - localParts(reading + kDay).tm_gmtoff;
  return readingAt(byNewClock) == reading && (takesLater || readingAt(byOldClock) != reading) ? byNewClock : byOldClock;
}

uint32_t dayBit(Time reading) { return 1U << static_cast<unsigned>(((reading / kDay) + 4) % kWeek); }

// As in 8:00 and 17:30:00. It is the same on every day, even on one that skips it.
std::optional<Seconds> timeOfDay(const std::string& text) {
  const Words parts = splitFields(text, ':');
  if (parts.size() < 2 || parts.size() > 3 || !std::ranges::all_of(parts, isNumber)) {
    return std::nullopt;
  }
  const Seconds clock = parseDuration(parts.size() == 2 ? text + ":00" : text);
  return clock <= kDay ? std::optional(clock) : std::nullopt;
}

void setStandingTimes(const ReservationDraft& draft, Reservation& result, Time now) {
  if (const std::optional<Seconds> clock = timeOfDay(draft.startText)) {
    result.clock = *clock % kDay;
    result.start = 0;
  } else if (!draft.startText.empty() || (result.start != 0 && result.clock == 0)) {
    result.start = draft.startText.empty() ? result.start : parseTime(draft.startText, now, Tense::kFuture);
    // As it was written, since the first day may skip that time.
    result.clock =
        timeOfDay(draft.startText.substr(draft.startText.find_last_of("Tt ") + 1)).value_or(readingAt(result.start)) %
        kDay;
  }
  if (draft.isWeekly && result.days == 0) {
    result.days = dayBit(readingAt(result.start != 0 ? result.start : parseTime(draft.startText, now, Tense::kFuture)));
  }
  if (const std::optional<Seconds> clock = timeOfDay(draft.endText)) {
    result.duration = ((*clock + kDay - result.clock - 1) % kDay) + 1;
  } else if (!draft.endText.empty()) {
    const Time length = readingAt(parseTime(draft.endText, now, Tense::kFuture)) - readingAt(result.start);
    result.duration = static_cast<Seconds>(std::max<Time>(length, 0));
  }
  if (result.duration == kUnlimited || result.duration > kWeek * kDay) {
    throw Error("a standing reservation needs an EndTime or Duration, and lasts a week at most each time");
  }
}

void setSingleTimes(const ReservationDraft& draft, Reservation& result, Time now) {
  result.start = draft.startText.empty() ? result.start : parseTime(draft.startText, now, Tense::kFuture);
  if (result.start <= 0) {
    throw Error("a reservation needs a StartTime");
  }
  if (!draft.endText.empty()) {
    const Time end = parseTime(draft.endText, timeOfDay(draft.endText) ? result.start : now, Tense::kFuture);
    if (end <= result.start) {
      throw Error("Invalid time specified: EndTime is not after StartTime");
    }
    result.duration = static_cast<Seconds>(end - result.start);
  }
}

}  // namespace

bool Reservation::isSound() const {
  return start >= 0 && start < kNever && duration <= (days == 0 ? kDurationLimit : kWeek * kDay) && clock < kDay &&
         days < 1U << kWeek && maxTime <= kDurationLimit;
}

Window Reservation::occurrenceAfter(Time time) const {
  const auto length = static_cast<Time>(duration);
  if (days == 0 || time >= kNever) {
    const Time end = duration == kUnlimited ? kNever : start + length;
    return time < end ? Window{start, end} : Window();
  }
  for (Time day = ((readingAt(std::max(time, start)) - length) / kDay) - 1;; ++day) {
    const Time reading = (day * kDay) + static_cast<Time>(clock);
    if ((days & dayBit(reading)) == 0) {
      continue;
    }
    const Window window{timeOfReading(reading, false), timeOfReading(reading + length, true)};
    // The first may begin in the second of two hours that have the same readings.
    if (window.end > std::max({time, window.begin, start}) && (window.begin >= start || reading >= readingAt(start))) {
      return {std::max(window.begin, start), window.end};
    }
  }
}

bool Reservation::lists(const Request& request) const {
  using std::ranges::count;
  return count(users, request.user.name) + count(groups, request.user.group) + count(groups, request.listedGroup) +
             count(accounts, request.account) + count(qos, request.qosName()) >
         0;
}

bool Reservation::admits(const Request& request) const {
  return lists(request) || (isMaintenance && request.isByAdmin) ||
         (request.timeLimit != kUnlimited && request.timeLimit <= maxTime);
}

std::string Reservation::daysText() const {
  Words names;
  for (uint32_t day = 1; day <= kWeek; ++day) {
    if ((days >> (day % kWeek) & 1U) != 0) {
      names.push_back(toUpper(formatUtc((day + 3) * kDay, "%a")));
    }
  }
  return join(names, ",");
}

Reservation ReservationDraft::finish(Time now) const {
  Reservation result = static_cast<const Reservation&>(*this);
  if (days != 0 || isWeekly) {
    setStandingTimes(*this, result, now);
  } else {
    setSingleTimes(*this, result, now);
  }
  if (nodes.empty() && partition.empty() && nodeCount + cpuCount == 0) {
    throw Error("a reservation needs Nodes, NodeCnt, CoreCnt or a PartitionName");
  }
  if (users.size() + groups.size() + accounts.size() + qos.size() + maxTime == 0 && !isMaintenance) {
    throw Error("nobody could use the reservation; give Users, Groups, Accounts, QOS or MaxTime, or Flags=MAINT");
  }
  if (!result.isSound()) {
    throw Error("Invalid time specified: it is too far off");
  }
  return result;
}

}  // namespace berth
