#include "daemons/commands/up/private_config.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::commands {

std::string privateConfig(const PrivateOptions& options, uint16_t port) {
  Words nodes = expandHosts(fmt::format("node[1-{}]", options.nodes));
  std::string partition = "PartitionName=main Nodes=ALL Default=YES\n";
  std::string own;
  for (const std::string& line : options.lines) {
    own += line + "\n";
    const Words first = splitFields(line.substr(0, line.find_first_of(" \t")), '=');
    if (toLower(first[0]) == "nodename") {
      std::ranges::for_each(expandHosts(first.back()), [&](const std::string& name) { std::erase(nodes, name); });
    } else if (toLower(first[0]) == "partitionname" && first.back() == "main") {
      partition.clear();
    }
  }
  return fmt::format(
      "{}ControllerHost=127.0.0.1\nControllerAddress=127.0.0.1\nControllerPort={}\n"
      "MetricsPort=0\nAgentParameters=config_overrides\nAllowSystemUsers=YES\nNodeName=DEFAULT CPUs={}\n"
      "PartitionName=DEFAULT Nodes=ALL\n{}{}{}",
      kPrivateHeading, port, options.cpus, partition, own,
      nodes.empty() ? "" : "NodeName=" + compressHosts(nodes) + "\n");
}

}  // namespace berth::commands
