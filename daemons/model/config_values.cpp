// The values of berth.conf that commands read too.
#include <sys/resource.h>

#include <algorithm>
#include <array>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/config.hpp"

namespace berth {
namespace {

constexpr std::array<std::string_view, 4> kPartitionStates = {"UP", "DOWN", "DRAIN", "INACTIVE"};

}  // namespace

uint64_t parsePort(std::string_view value) {
  if (parsePositive(value) > UINT16_MAX) {
    throw Error("a port is at most 65535");
  }
  return parsePositive(value);
}

PartitionState parsePartitionState(std::string_view text) {
  const auto* found = std::ranges::find(kPartitionStates, toUpper(text));
  if (found == kPartitionStates.end()) {
    throw Error("a partition's state is UP, DOWN, DRAIN or INACTIVE, not '{:.80}'", printable(text));
  }
  return static_cast<PartitionState>(found - kPartitionStates.begin());
}

std::string_view nameOf(PartitionState state) { return kPartitionStates.at(static_cast<size_t>(state)); }

IndexSet parseLimitNames(std::string_view text) {
  constexpr auto kLimits = std::to_array<std::pair<std::string_view, uint32_t>>({{"AS", RLIMIT_AS},
                                                                                 {"CORE", RLIMIT_CORE},
                                                                                 {"CPU", RLIMIT_CPU},
                                                                                 {"DATA", RLIMIT_DATA},
                                                                                 {"FSIZE", RLIMIT_FSIZE},
                                                                                 {"MEMLOCK", RLIMIT_MEMLOCK},
                                                                                 {"NOFILE", RLIMIT_NOFILE},
                                                                                 {"NPROC", RLIMIT_NPROC},
                                                                                 {"RSS", RLIMIT_RSS},
                                                                                 {"STACK", RLIMIT_STACK}});
  std::vector<uint32_t> numbers;
  for (const std::string& word : split(toUpper(text), ',')) {
    const size_t before = numbers.size();
    for (const auto& [name, number] : kLimits) {
      if (word == name || word == "ALL") {
        numbers.push_back(number);
      }
    }
    if (numbers.size() == before && word != "NONE") {
      throw Error("'{:.80}' is not ALL, NONE, AS, CORE, CPU, DATA, FSIZE, MEMLOCK, NOFILE, NPROC, RSS or STACK",
                  printable(word));
    }
  }
  return IndexSet::of(numbers);
}

IndexSet parsePortRange(std::string_view text) {
  const Words ends = split(text, '-');
  if (ends.empty()) {
    return {};
  }
  if (ends.size() != 2 || parsePort(ends[0]) > parsePort(ends[1])) {
    throw Error("write a range of ports as in 60001-63000");
  }
  return IndexSet::range(parsePort(ends[0]), parsePort(ends[1]) - parsePort(ends[0]) + 1);
}

}  // namespace berth
