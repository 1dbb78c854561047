#include "daemons/controller/core/core.hpp"
#include "daemons/simulator/no_records.hpp"
#include "tests/fuzz/fuzzer.hpp"

void fuzz(const std::string& input) {
  const berth::Config config =
      berth::Config::parse(input, "berth.conf", [](const std::string&) { return std::string("NodeName=more"); });
  berth::simulator::NoRecords records;
  settle(*berth::controller::restore(config, records, {1'800'000'000, 1}, 0));
  promise(settingsOnNode(settingsForNodes(config.settings), config.settings).killWait == config.settings.killWait);
}
