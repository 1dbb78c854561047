#include "common/text.hpp"
#include "daemons/commands/accounting/history.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/pbs/node_attributes.hpp"
#include "daemons/commands/program.hpp"

namespace berth::commands {
namespace {

using Nodes = std::vector<const NodeView*>;

bool isInTrouble(const NodeView* node) {
  const std::string state = PbsNodes::stateOf(*node);
  return state.contains("down") || state.contains("offline");
}

void printBriefly(const Nodes& chosen) {
  for (const NodeView* node : chosen) {
    fmt::print("{:20} {:20} {}\n", node->record.name, PbsNodes::stateOf(*node), PbsNodes::commentOf(*node));
  }
}

void printInFull(const PbsNodes& nodes, const Nodes& chosen) {
  for (const NodeView* node : chosen) {
    fmt::print("{}\n", node->record.name);
    for (const auto& [key, value] : nodes.attributesOf(*node)) {
      fmt::print("     {} = {}\n", key, value);
    }
    fmt::print("\n");
  }
}

void printAsJson(const PbsNodes& nodes, const Nodes& chosen, const std::string& cluster) {
  PbsJson json(cluster, "nodes");
  for (const NodeView* node : chosen) {
    json.add(node->record.name, nodes.attributesOf(*node));
  }
  json.finish();
}

}  // namespace

int pbsnodes(const Arguments& arguments) {
  constexpr auto kRefused = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"S", "use sinfo -N"}, {"j", "use sinfo -N"}, {"x", "use sinfo -o"}, {"s=", ""}});
  bool showsAll = false;
  bool listsTrouble = false;
  std::optional<bool> isOffline;
  std::optional<std::string> comment;
  const auto setOnline = [&](const std::string&) { isOffline = false; };
  Flags flags = {{"a", 'a', "", "Show every vnode", setTo(showsAll)},
                 {"l", 'l', "", "List those that are down or offline", setTo(listsTrouble)},
                 {"o", 'o', "", "Take them offline; their jobs go on", [&](const std::string&) { isOffline = true; }},
                 {"r", 'r', "", "Bring them back", setOnline},
                 {"C", 'C', "TEXT", "Give them a comment", store(comment)},
                 {"c", 'c', "", "", setOnline},
                 {"N", 'N', "TEXT", "", store(comment)},
                 {"v", 'v', "", "", accept}};
  bool asJson = false;
  flags.append_range(PbsJson::flags(asJson));
  addRefusals(flags, kRefused);
  const Words names = parseFlags(flags,
                                 {.synopsis = "pbsnodes [OPTION]... [HOST | VNODE]...",
                                  .examples = "pbsnodes -a\npbsnodes -a -F json\npbsnodes -o -C 'bad disk' node7",
                                  .hasOneDash = true},
                                 arguments);
  if (names.empty() && (isOffline || comment || (!showsAll && !listsTrouble))) {
    throw UsageError("name the nodes, or give -a or -l");
  }
  Client client;
  if (isOffline) {
    setOffline(client, names, *isOffline, comment.value_or(""));
    return 0;
  }
  const PbsNodes nodes(client);
  Nodes chosen = nodes.named(names);
  if (comment) {
    ChangeMembers change{.action = ChangeMembers::Action::kSet, .comment = comment};
    std::ranges::transform(chosen, std::back_inserter(change.names),
                           [](const NodeView* node) { return node->record.name; });
    client.ask<Done>(change);
    return 0;
  }
  if (listsTrouble) {
    std::erase_if(chosen, std::not_fn(isInTrouble));
  }
  if (asJson) {
    printAsJson(nodes, chosen, fetchSetting(client, "ClusterName"));
  } else if (listsTrouble) {
    printBriefly(chosen);
  } else {
    printInFull(nodes, chosen);
  }
  return 0;
}

}  // namespace berth::commands
