#include "daemons/model/config.hpp"
#include "daemons/scheduler/scheduler.hpp"
#include "tests/fuzz/fuzzer.hpp"

void fuzz(const std::string& input) {
  const berth::Config config =
      berth::Config::parse(input, "berth.conf", [](const std::string&) { return std::string("NodeName=more"); });
  const berth::Scheduler scheduler(config);
  promise(settingsOnNode(settingsForNodes(config.settings), config.settings).killWait == config.settings.killWait);
}
