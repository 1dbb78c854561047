#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Counts, sizes and times as users write and read them. Each parser throws with the forms that it takes.
namespace berth {

using Time = int64_t;  // seconds since 1970; 0 for none
using Seconds = uint64_t;
using Megabytes = uint64_t;

constexpr Seconds kUnlimited = 0;
// These keep every product of a count and a size within 64 bits.
constexpr uint64_t kCountLimit = uint64_t{1} << 24;
constexpr Megabytes kMemoryLimit = uint64_t{1} << 32;
constexpr Seconds kDurationLimit = Seconds{100} * 366 * 86400;

uint64_t parseCount(std::string_view text);
uint64_t parsePositive(std::string_view text);
bool parseYesNo(std::string_view text);
int parseSignal(std::string_view text);
int32_t parseNice(std::string_view text);
// As in 0.8. It has no sign and no exponent.
double parseDecimal(std::string_view text);
// MIN-MAX, or one count for both.
std::pair<uint64_t, uint64_t> parseCountRange(std::string_view text);
// In lower case, as the choices are.
std::string oneOf(std::string_view text, const std::vector<std::string>& choices);

// A number with K, M, G or T; M if there is none. Rounds up.
Megabytes parseMemory(std::string_view text);
// In the largest unit that is exact, as in 4G.
std::string formatMemory(Megabytes memory);

// MIN, MIN:SEC, H:MIN:SEC, DAYS-H, DAYS-H:MIN, DAYS-H:MIN:SEC or UNLIMITED.
Seconds parseDuration(std::string_view text);
// [[[DAYS:]HOURS:]MINUTES:]SECONDS, as in PBS and Maui.
Seconds parseColonTime(std::string_view text);
// As in 5:00 and 1-02:00:00.
std::string formatShortDuration(Seconds duration);
// As in 00:05:00.
std::string formatDuration(Seconds duration);

// Whether a time of day with no date is the next one, or today's.
enum class Tense : uint8_t { kFuture, kPast };
// In local time: now[+-COUNT[UNIT]], today, tomorrow, midnight, noon, HH:MM[:SS], or a date with an optional time.
Time parseTime(std::string_view text, Time now, Tense tense);
// From now until such a time; zero if it has passed.
Seconds parseDelay(std::string_view text);
std::string formatTime(Time time, const char* format = "%FT%T");
Time currentTime();

}  // namespace berth
