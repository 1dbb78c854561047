// The traffic of all InfiniBand ports, from their counters in sysfs.
#include <array>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/plugins/boundary.hpp"
#include "daemons/plugins/gatherers/kernel_files.hpp"

namespace berth::plugins {
namespace {

struct PortCounter {
  const char* file;
  berth_quantity quantity;
  uint64_t unit;  // data is counted in words of four bytes
};

constexpr auto kCounters = std::to_array<PortCounter>({{"port_rcv_packets", BERTH_PACKETS_IN, 1},
                                                       {"port_xmit_packets", BERTH_PACKETS_OUT, 1},
                                                       {"port_rcv_data", BERTH_BYTES_IN, 4},
                                                       {"port_xmit_data", BERTH_BYTES_OUT, 4}});

// A port with no performance agent has files that say "N/A (no PMA)".
bool hasCounters(const fs::path& folder) {
  return fs::exists(folder / kCounters[0].file) && !readFile(folder / kCounters[0].file).starts_with("N/A");
}

void readPort(const fs::path& folder, berth_take_counter* take, void* sink) {
  for (const auto& [file, quantity, unit] : kCounters) {
    const uint64_t value = readNumber(folder / file);
    if (value == UINT32_MAX) {
      throw Error("{} has stuck at the most that 32 bits hold; reset it with `perfquery -R`", (folder / file).native());
    }
    const berth_counter counter{folder.c_str(), quantity, value * unit, 0};
    take(sink, &counter);
  }
}

void readCounters(const char* root, berth_take_counter* take, void* sink) {
  const fs::path folder = fs::path(root) / "sys/class/infiniband";
  bool isAnyFound = false;
  for (const fs::path& device : entriesOf(folder)) {
    for (const fs::path& port : entriesOf(device / "ports")) {
      if (hasCounters(port / "counters")) {
        readPort(port / "counters", take, sink);
        isAnyFound = true;
      }
    }
  }
  if (!isAnyFound) {
    throw Error("there is no InfiniBand port with counters in {}", folder.native());
  }
}

}  // namespace
}  // namespace berth::plugins

const struct berth_plugin berth_plugin = {.api = BERTH_API_CURRENT,
                                          .read_counters = berth::plugins::exported<berth::plugins::readCounters>};
