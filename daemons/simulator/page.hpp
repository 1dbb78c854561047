#pragma once

#include "daemons/simulator/replay.hpp"

namespace berth::simulator {

// The headings, and then a row for each result.
std::vector<Words> tableOf(const std::vector<Result>& results);
// What was skipped or assumed, in sentences.
Words remarksOn(const Trace& trace, const std::vector<Result>& results);

// One HTML page that needs no other file.
std::string comparisonPage(const std::string& traceName, const Trace& trace, const std::vector<Result>& results);

}  // namespace berth::simulator
