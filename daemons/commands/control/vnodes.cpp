#include <array>
#include <map>

#include "common/text.hpp"
#include "daemons/commands/client.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/show/node_text.hpp"
#include "daemons/host/json_list.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::commands {
namespace {

constexpr Usage kUsage{
    "berth vnodes [OPTION] [HOSTS | MACHINE]\n\n"
    "Shows or changes how hosts are divided into vnodes; by default, all of them. A change\n"
    "outranks their vnode_per_numa_node, and is refused while jobs run there.",
    "berth vnodes\nberth vnodes --per-numa-node node[1-8]"};

// By mode, machine and problem.
using AlikeHosts = std::map<std::array<std::string, 3>, Words>;

AlikeHosts groupHosts(const ClusterView& cluster, const Words& names) {
  std::map<std::string, bool> isPerNuma;  // by machine
  for (const NodeView& node : cluster.nodes) {
    isPerNuma[node.vnode ? node.vnode->machine : ""] = node.vnode && node.vnode->segment;
  }
  AlikeHosts alike;
  for (const NodeView* node : nodesNamed(cluster, names)) {
    if (!node->vnode || (node->vnode->machine.empty() && node->vnode->segment == 0U)) {
      const bool isSplit = node->machine.empty() ? node->vnode != nullptr : isPerNuma[node->machine];
      alike[{isSplit ? "per-numa-node" : "per-node", node->machine.empty() ? "-" : node->machine, node->refusal}]
          .push_back(node->vnode ? node->vnode->host : node->record.name);
    }
  }
  return alike;
}

void listModes(const AlikeHosts& alike, JsonList& json) {
  constexpr std::string_view kLine = "{:20} {:14} {:12} {}";
  if (!json.isWanted()) {
    fmt::print("{}\n", fmt::format(kLine, "HOSTS", "MODE", "MACHINE", "PROBLEM"));
  }
  for (const auto& [facts, hosts] : alike) {
    const auto& [mode, machine, problem] = facts;
    if (json.isWanted()) {
      json.add({{"Hosts", compressHosts(hosts)}, {"Mode", mode}, {"Machine", machine}, {"Problem", problem}});
    } else {
      fmt::print("{}\n", trim(fmt::format(kLine, compressHosts(hosts), mode, machine, problem)));
    }
  }
  json.finish();
}

}  // namespace

int vnodes(const Arguments& arguments) {
  using Action = ChangeMembers::Action;
  std::optional<Action> action;
  JsonList json;
  const Flags flags = {
      {"per-node", 0, "", "Make one vnode of each node", [&](const std::string&) { action = Action::kPerNode; }},
      {"per-numa-node", 0, "", "Make one of each NUMA node", [&](const std::string&) { action = Action::kPerNuma; }},
      json.flag()};
  const Words names = expandHosts(join(parseFlags(flags, kUsage, arguments), ","));
  Client client;
  if (action) {
    client.ask<Done>(ChangeMembers{*action, names, names.empty()});
  } else {
    listModes(groupHosts(client.describeNodes(), names), json);
  }
  return 0;
}

}  // namespace berth::commands
