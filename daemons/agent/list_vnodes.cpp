#include "daemons/agent/list_vnodes.hpp"

#include <sys/wait.h>

#include "common/text.hpp"
#include "daemons/agent/hardware.hpp"
#include "daemons/agent/surveyor.hpp"
#include "daemons/host/flags.hpp"
#include "daemons/host/json_list.hpp"
#include "daemons/host/places.hpp"
#include "daemons/model/config_options.hpp"
#include "daemons/patching/installation.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::agent {
namespace {

constexpr Usage kUsage{
    "berth inventory [OPTION]...\n\n"
    "Prints a line of berth.conf for each vnode that this host's agent would serve. It needs no cluster.",
    "berth inventory\nberth inventory --set vnode_per_numa_node=true\n"
    "berth inventory --set AlpsClient=/opt/cray/alps/default/bin/apbasil"};

std::vector<NodeConfig> findVnodes(const Settings& settings) {
  if (!settings.alpsClient.empty() && !settings.inventoryPlugin.empty()) {
    const step::MachineCall call("inventory", {machineAccess(settings, "")});
    int status = 0;
    ::waitpid(call.process(), &status, 0);
    const Inventory inventory = call.inventory(status);
    if (!inventory.problem.empty()) {
      throw Error("there is no inventory: {}", inventory.problem);
    }
    return vnodesOf(inventory, settings.isPerNuma);
  }
  const HostHardware host = examineHost(settings.gpuDevices);
  const std::string name = splitFields(hostName(), '.')[0];
  const Offering offering = offeringOf(host, settings);
  if (offering.isPerNuma && !offering.segments.empty()) {
    return vnodesOf(name, host.hardware, offering.segments);
  }
  return {{.name = name, .vnode = Vnode{.found = host.hardware}}};
}

}  // namespace

int listVnodes(const Arguments& arguments) {
  const fs::path folder = variable(userEnvironment(), "BERTH_DIR");
  std::string file;
  Words lines;
  JsonList json;
  const Flags flags = {{"config", 'f', "FILE", "Read this in place of the host's berth.conf", store(file)},
                       {"set", 0, "Key=Value", "A setting, in place of that file's",
                        [&](const std::string& line) { lines.push_back(line); }},
                       json.flag()};
  if (const Arguments rest = parseFlags(flags, kUsage, arguments); !rest.empty()) {
    throw UsageError("it takes only options; see --help");
  }
  const fs::path usual = folder.empty() ? defaultConfigFile() : folder / "berth.conf";
  Settings settings = file.empty() ? patching::loadAgentSettings({.configFile = usual})
                                   : patching::loadDaemonConfig({.configFile = file}).settings;
  for (const std::string& line : lines) {
    const auto [key, value, _] = Assignment::of(line);
    assignOption(settings, key, value);
  }
  for (const NodeConfig& node : findVnodes(settings)) {
    const Hardware& found = node.vnode->found;
    const std::string& outage = node.vnode->outage;
    if (json.isWanted()) {
      json.add({{"NodeName", node.name},
                {"CPUs", std::to_string(found.cpus)},
                {"RealMemory", std::to_string(found.memory)},
                {"Sockets", std::to_string(found.sockets)},
                {"CoresPerSocket", std::to_string(found.coresPerSocket)},
                {"ThreadsPerCore", std::to_string(found.threadsPerCore)},
                {"Gres", formatGres(found.gres)},
                {"Features", join(node.features, ",")},
                {"Down", outage}});
    } else {
      fmt::print("{}{}{}\n", nodeLine(node.name, found, node.features), outage.empty() ? "" : " # down: ", outage);
    }
  }
  json.finish();
  if (std::fflush(stdout) != 0) {
    throw systemError("write", "the output");
  }
  return 0;
}

}  // namespace berth::agent
