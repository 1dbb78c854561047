#include "daemons/model/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <csignal>
#include <cstring>
#include <ctime>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth {
namespace {

Error notA(std::string_view text, std::string_view kind) { return Error("'{:.80}' is not {}", printable(text), kind); }

// The leading digits, and what follows them.
std::pair<std::optional<uint64_t>, std::string> splitUnit(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  return {parseNumber(text.substr(0, digits)), toLower(text.substr(digits))};
}

std::optional<Time> parseOffset(std::string_view text) {
  const auto [count, unit] = splitUnit(text.substr(1));
  for (const auto& [name, length] : {std::pair<std::string_view, Time>{"seconds", 1},
                                     {"minutes", 60},
                                     {"hours", 3600},
                                     {"days", 86400},
                                     {"weeks", 7 * 86400}}) {
    if (count && *count < kDurationLimit / length && name.starts_with(unit) && (text[0] == '+' || text[0] == '-')) {
      return (text[0] == '-' ? -length : length) * static_cast<Time>(*count);
    }
  }
  return std::nullopt;
}

std::optional<Time> parseCalendar(const std::string& text, Time now, Tense tense) {
  for (const std::string_view format :
       {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d", "%m/%d/%y-%H:%M:%S",
        "%m/%d/%y-%H:%M", "%m/%d/%y", "%m%d%y", "%H:%M:%S", "%H:%M", "%I:%M%p", "%I%p"}) {
    std::tm parts{};
    ::localtime_r(&now, &parts);
    parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
    const char* end = ::strptime(text.c_str(), std::string(format).c_str(), &parts);
    if (end == nullptr || *end != '\0') {
      continue;
    }
    parts.tm_isdst = -1;
    std::tm tomorrow = parts;
    ++tomorrow.tm_mday;
    const int day = parts.tm_mday;
    const Time time = std::mktime(&parts);
    if (parts.tm_mday != day) {  // as with February 30
      return std::nullopt;
    }
    const bool hasDate = format.contains("%d");
    return !hasDate && tense == Tense::kFuture && time < now ? std::mktime(&tomorrow) : time;
  }
  return std::nullopt;
}

}  // namespace

uint64_t parseCount(std::string_view text) {
  const std::optional<uint64_t> count = parseNumber(text);
  if (!count || *count > kCountLimit) {
    throw notA(text, fmt::format("a whole number up to {}", kCountLimit));
  }
  return *count;
}

uint64_t parsePositive(std::string_view text) {
  const uint64_t count = parseCount(text);
  if (count == 0) {
    throw notA(text, "a number above 0");
  }
  return count;
}

bool parseYesNo(std::string_view text) {
  const std::string word = toLower(text);
  const bool isYes = word == "yes" || word == "y" || word == "true" || word == "1";
  if (!isYes && word != "no" && word != "n" && word != "false" && word != "0") {
    throw notA(text, "YES or NO");
  }
  return isYes;
}

int parseSignal(std::string_view text) {
  const std::string name = toUpper(text);
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    const std::string known = orEmpty(::sigabbrev_np(signal));
    if (name == std::to_string(signal) || (!known.empty() && (name == known || name == "SIG" + known))) {
      return signal;
    }
  }
  throw notA(text, "a signal's name or number");
}

int32_t parseNice(std::string_view text) {
  const bool isNegative = text.starts_with('-');
  const std::optional<uint64_t> size = parseNumber(text.substr(isNegative || text.starts_with('+') ? 1 : 0));
  if (!size || *size > INT32_MAX) {
    throw notA(text, "a whole number within 32 bits");
  }
  return static_cast<int32_t>(*size) * (isNegative ? -1 : 1);
}

double parseDecimal(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc() || end != text.end() || std::isnan(number) || number < 0 || number > kCountLimit) {
    throw notA(text, fmt::format("a number, such as 0.8, up to {}", kCountLimit));
  }
  return number;
}

std::pair<uint64_t, uint64_t> parseCountRange(std::string_view text) {
  const std::vector<std::string> ends = splitFields(text, '-');
  const std::pair range(parsePositive(ends.front()), parsePositive(ends.back()));
  if (ends.size() > 2 || range.first > range.second) {
    throw notA(text, "a count, or MIN-MAX");
  }
  return range;
}

std::string oneOf(std::string_view text, const std::vector<std::string>& choices) {
  std::string choice = toLower(text);
  if (std::ranges::count(choices, choice) == 0) {
    throw Error("Berth has {}, and not '{:.80}'", join(split(join(choices, ","), ','), ", "), printable(text));
  }
  return choice;
}

Megabytes parseMemory(std::string_view text) {
  const auto [count, unit] = splitUnit(text);
  const size_t power = unit.empty() ? 1 : std::string_view("kmgt").find(unit[0]);
  if (!count || power == std::string_view::npos || (unit.size() > 1 && unit.substr(1) != "b") ||
      *count > kMemoryLimit << 10 >> (10 * power)) {
    throw notA(text, "a size; write a whole number with K, M, G or T");
  }
  return ((*count << (10 * power)) + 1023) >> 10;
}

std::string formatMemory(Megabytes memory) {
  std::string_view units = memory == 0 ? "" : "MGT";
  for (; units.size() > 1 && memory % 1024 == 0; units.remove_prefix(1)) {
    memory /= 1024;
  }
  return fmt::format("{}{:.1}", memory, units);
}

Seconds parseDuration(std::string_view text) {
  if (const std::string word = toLower(text); word == "unlimited" || word == "infinite" || word == "-1") {
    return kUnlimited;
  }
  const size_t dash = text.find('-');
  const bool hasDays = dash != std::string_view::npos;
  std::vector<std::string> parts = splitFields(text.substr(dash + 1), ':');
  if (!hasDays && parts.size() < 3) {
    parts.insert(parts.begin(), "0");
  }
  parts.insert(parts.begin(), std::string(hasDays ? text.substr(0, dash) : "0"));
  constexpr std::array<Seconds, 4> kLengths = {86400, 3600, 60, 1};
  Seconds duration = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const std::optional<uint64_t> count = parseNumber(parts[i]);
    if (i == kLengths.size() || !count || *count > (kDurationLimit - duration) / kLengths.at(i)) {
      throw notA(text, "a length of time; write MINUTES, HOURS:MINUTES:SECONDS or DAYS-HOURS");
    }
    duration += *count * kLengths.at(i);
  }
  return duration;
}

Seconds parseColonTime(std::string_view text) {
  const std::vector<std::string> parts = splitFields(text, ':');
  Seconds total = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    const uint64_t number = parseNumber(parts[i]).value_or(UINT64_MAX);
    total = (total * (parts.size() == 4 && i == 1 ? 24 : 60)) + number;
    if (parts.size() > 4 || number > kDurationLimit || total > kDurationLimit) {
      throw notA(text, "a time such as 1:30:00, in hours, minutes and seconds");
    }
  }
  return total;
}

std::string formatShortDuration(Seconds duration) {
  if (duration == 0) {
    return "0:00";
  }
  if (duration < 3600) {
    return fmt::format("{}:{:02}", duration / 60, duration % 60);
  }
  return formatDuration(duration).substr(duration < 36000 ? 1 : 0);
}

std::string formatDuration(Seconds duration) {
  const std::string clock = fmt::format("{:02}:{:02}:{:02}", duration / 3600 % 24, duration / 60 % 60, duration % 60);
  return duration < 86400 ? clock : fmt::format("{}-{}", duration / 86400, clock);
}

Time parseTime(std::string_view text, Time now, Tense tense) {
  const std::string word = toLower(text);
  std::optional<Time> time;
  if (word.starts_with("now")) {
    const std::optional<Time> offset = word.size() == 3 ? 0 : parseOffset(word.substr(3));
    time = offset ? std::optional(now + *offset) : std::nullopt;
  } else if (word == "today") {
    time = parseCalendar("00:00", now, Tense::kPast);
  } else if (word == "tomorrow") {
    time = parseCalendar("00:00", now + 1, Tense::kFuture);
  } else {
    time = parseCalendar(replaceAll(replaceAll(toUpper(word), "MIDNIGHT", "00:00"), "NOON", "12:00"), now, tense);
  }
  if (!time) {
    throw notA(text, "a time; write 2027-01-31T16:00, 16:00, tomorrow or now+2hours");
  }
  return *time;
}

Seconds parseDelay(std::string_view text) {
  const Time now = currentTime();
  return static_cast<Seconds>(std::max<Time>(parseTime(text, now, Tense::kFuture) - now, 0));
}

std::string formatTime(Time time, const char* format) {
  std::tm parts{};
  std::array<char, 64> buffer{};
  ::localtime_r(&time, &parts);
  return {buffer.data(), std::strftime(buffer.data(), buffer.size(), format, &parts)};
}

Time currentTime() { return std::time(nullptr); }

}  // namespace berth
