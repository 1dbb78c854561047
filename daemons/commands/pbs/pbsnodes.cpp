#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/pbs/node_attributes.hpp"
#include "daemons/commands/program.hpp"

namespace berth::commands {

int pbsnodes(const Arguments& arguments) {
  constexpr auto kRefused = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"F=", "use sinfo -o"}, {"S", "use sinfo -N"}, {"j", "use sinfo -N"}, {"x", "use sinfo -o"}, {"s=", ""}});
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
  addRefusals(flags, kRefused);
  const Words names = parseFlags(flags,
                                 {.synopsis = "pbsnodes [OPTION]... [HOST | VNODE]...",
                                  .examples = "pbsnodes -a\npbsnodes -o -C 'bad disk' node7",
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
  Words found;
  for (const NodeView* node : nodes.named(names)) {
    const std::string& name = found.emplace_back(node->record.name);
    const std::string state = PbsNodes::stateOf(*node);
    if (listsTrouble && (state.contains("down") || state.contains("offline"))) {
      fmt::print("{:20} {:20} {}\n", name, state, PbsNodes::commentOf(*node));
    } else if (!listsTrouble && !comment) {
      fmt::print("{}\n", name);
      for (const auto& [key, value] : nodes.attributesOf(*node)) {
        fmt::print("     {} = {}\n", key, value);
      }
      fmt::print("\n");
    }
  }
  if (comment) {
    client.ask<Done>(ChangeMembers{.action = ChangeMembers::Action::kSet, .names = found, .comment = comment});
  }
  return 0;
}

}  // namespace berth::commands
