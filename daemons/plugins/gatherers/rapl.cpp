// The energy of the processor packages and their memory, from the kernel's powercap files.
#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/plugins/boundary.hpp"
#include "daemons/plugins/gatherers/kernel_files.hpp"

namespace berth::plugins {
namespace {

// The zones core and uncore are parts of their package, psys includes it, and intel-rapl-mmio repeats it.
bool counts(const fs::path& zone) {
  if (!zone.filename().native().starts_with("intel-rapl:")) {
    return false;
  }
  const std::string name = readFile(zone / "name");
  return name.starts_with("package") || trim(name) == "dram";
}

void readCounters(const char* root, berth_take_counter* take, void* sink) {
  const fs::path folder = fs::path(root) / "sys/class/powercap";
  std::vector<fs::path> zones = entriesOf(folder);
  std::erase_if(zones, std::not_fn(counts));
  if (zones.empty()) {
    throw Error("there is no RAPL zone in {}", folder.native());
  }
  for (const fs::path& zone : zones) {
    const berth_counter counter{zone.c_str(), BERTH_MICROJOULES, readNumber(zone / "energy_uj"),
                                readNumber(zone / "max_energy_range_uj")};
    take(sink, &counter);
  }
}

}  // namespace
}  // namespace berth::plugins

const struct berth_plugin berth_plugin = {.api = BERTH_API_CURRENT,
                                          .read_counters = berth::plugins::exported<berth::plugins::readCounters>};
