#include "common/text.hpp"
#include "daemons/commands/accounting/history.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/pbs/json_report.hpp"
#include "daemons/commands/pbs/node_attributes.hpp"
#include "daemons/commands/pbs/resources.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/submit/script.hpp"

namespace berth::commands {
namespace {

using Action = ChangeMembers::Action;

constexpr Usage kUsage{
    .synopsis =
        "qmgr [-c DIRECTIVE]\n\n"
        "  create|set node NAME,... [ATTRIBUTE=VALUE,...]      delete|list node NAME,...|@default\n"
        "  unset node NAME,... ATTRIBUTE,...\n\n"
        "The attributes are state, comment, properties and resources_available.NAME.\n"
        "With no -c, directives are read from standard input.",
    .examples = "qmgr -c 'list node @default'\nqmgr -c 'create node login1'\nqmgr -c 'set node node7 state=offline'",
    .hasOneDash = true};

struct Attribute {
  std::string name;
  char change = 0;  // + or -
  std::string value;
};

// Returns whether its value is yet to come.
bool addPiece(std::vector<Attribute>& attributes, const std::string& piece) {
  auto assignment = Assignment::of(piece);
  const char change = assignment.takeChange();
  if (!assignment.key.empty() || attributes.empty()) {
    attributes.push_back({assignment.key});
  }
  if (assignment.hasEquals) {
    attributes.back().change = change;
    attributes.back().value = assignment.value;
  }
  return assignment.hasEquals && assignment.value.empty();
}

// From NAME [+-]= VALUE, with commas between them and any spaces.
std::vector<Attribute> parseAttributes(std::span<const std::string> words) {
  std::vector<Attribute> attributes;
  bool awaitsValue = false;
  for (const std::string& word : words) {
    const bool isText = (awaitsValue && attributes.back().name == "comment") || word.starts_with("comment=");
    for (const std::string& piece : isText ? Words{word} : split(word, ',')) {
      if (std::exchange(awaitsValue, false)) {
        attributes.back().value = piece;
      } else {
        awaitsValue = addPiece(attributes, piece);
      }
    }
  }
  return attributes;
}

// The option of a NodeName line. With no value, it takes back the one that was set.
std::string settingFor(const Attribute& attribute) {
  constexpr std::string_view kResource = "resources_available.";
  const auto& [name, change, value] = attribute;
  const std::string resource = name.starts_with(kResource) ? name.substr(kResource.size()) : "";
  if (name == "properties") {
    return fmt::format("Features{}={}", change == 0 ? "" : std::string{change}, value);
  }
  if (change != 0 || (resource.empty() && name != "np" && name != "gpus")) {
    refuse(name + (change == 0 ? "" : std::string{change} + "="),
           "it has state, comment, properties and resources_available");
  }
  if (resource == "ncpus" || name == "np") {
    return "CPUs=" + value;
  }
  if (resource == "mem") {
    return "RealMemory=" + (value.empty() ? "" : std::to_string(parsePbsSize(value)));
  }
  if (resource == "ngpus" || name == "gpus") {
    return "Gres=" + (value.empty() ? "" : "gpu:" + value);
  }
  if (isNumber(value) || resource == "host" || resource == "vnode" || resource.starts_with("PBScray")) {
    refuse(name, "put generic resources in berth.conf");
  }
  const std::string word = toLower(value);
  const bool isFlag = word.empty() || word == "true" || word == "false";
  return fmt::format("Features{}={}", word.empty() || word == "false" ? '-' : '+',
                     isFlag ? resource : resource + "=" + value);
}

void change(Client& client, ChangeMembers call, const std::vector<Attribute>& attributes) {
  std::optional<bool> isOffline;
  for (const Attribute& attribute : attributes) {
    if (attribute.name == "state") {
      isOffline = oneOf(attribute.value, {"offline", "free"}) == "offline" && attribute.change != '-';
    } else if (attribute.name == "comment") {
      call.comment = attribute.value;
    } else {
      call.settings.push_back(settingFor(attribute));
    }
  }
  if (call.action == Action::kCreate || call.comment || !call.settings.empty()) {
    client.ask<Done>(call);
  }
  if (isOffline) {
    setOffline(client, call.names, *isOffline, call.comment.value_or(""));
  }
}

void list(Client& client, const Words& names, const std::vector<Attribute>& wanted, bool asJson) {
  const PbsNodes nodes(client);
  const auto chosen = nodes.named(names);
  const auto attributesOf = [&](const NodeView& node) {
    auto attributes = nodes.attributesOf(node);
    std::erase_if(attributes, [&](const auto& attribute) {
      return !wanted.empty() && std::ranges::none_of(wanted, [&](const Attribute& each) {
        return attribute.first.starts_with(each.name);
      });
    });
    return attributes;
  };
  if (asJson) {
    PbsJson json(fetchSetting(client, "ClusterName"), "nodes");
    for (const NodeView* node : chosen) {
      json.add(node->record.name, attributesOf(*node));
    }
    json.finish();
    return;
  }
  for (const NodeView* node : chosen) {
    fmt::print("Node {}\n", node->record.name);
    for (const auto& [key, value] : attributesOf(*node)) {
      fmt::print("    {} = {}\n", key, value);
    }
    fmt::print("\n");
  }
}

ChangeMembers callFor(const std::string& nodes) {
  ChangeMembers call;
  for (const std::string& name : split(nodes, ',')) {
    if (name == "@default") {
      call.isForAll = true;
    } else if (name.starts_with('@')) {
      refuse(name, "it knows only @default");
    } else {
      call.names.push_back(name.substr(0, name.find('@')));
    }
  }
  return call;
}

void obey(Client& client, const Words& words, bool asJson) {
  const auto is = [&](size_t place, std::string_view word) {
    return place < words.size() && !words[place].empty() && word.starts_with(toLower(words[place]));
  };
  if (!is(1, "nodes") || (!is(0, "create") && !is(0, "delete") && !is(0, "set") && !is(0, "unset") && !is(0, "list"))) {
    refuse(join(words, " "), "qmgr can create, delete, set, unset and list nodes, and the rest is in berth.conf");
  }
  ChangeMembers call = callFor(words.size() > 2 ? words[2] : "");
  const std::vector<Attribute> attributes =
      parseAttributes(std::span(words).subspan(std::min<size_t>(words.size(), 3)));
  if (is(0, "list")) {
    list(client, call.isForAll ? Words() : call.names, attributes, asJson);
    return;
  }
  if ((call.names.empty() && (!call.isForAll || is(0, "create"))) || (is(0, "delete") && !attributes.empty())) {
    throw UsageError("name the nodes, with only commas between them");
  }
  if (is(0, "delete")) {
    call.action = Action::kDelete;
    client.ask<Done>(call);
    return;
  }
  if (!is(0, "create") &&
      (attributes.empty() || (is(0, "set") && std::ranges::any_of(attributes, [](const Attribute& each) {
                                return each.value.empty() && each.name != "comment";
                              })))) {
    throw UsageError("give ATTRIBUTE=VALUE");
  }
  call.action = is(0, "create") ? Action::kCreate : Action::kSet;
  if (call.action == Action::kSet) {
    const PbsNodes nodes(client);
    for (const NodeView* node : nodes.named(std::exchange(call.names, {}))) {
      call.names.push_back(node->record.name);
    }
  }
  change(client, call, attributes);
}

}  // namespace

int qmgr(const Arguments& arguments) {
  std::optional<std::string> given;
  bool asJson = false;
  Flags flags = PbsJson::flags(asJson);
  flags.insert(flags.begin(), {"c", 'c', "DIRECTIVE", "Obey this, and end", store(given)});
  if (!parseFlags(flags, kUsage, arguments).empty()) {
    throw UsageError("put the directive after -c, in quotes");
  }
  const std::string text = given ? *given : readInput();
  requireText(text, "the input");
  Client client;
  size_t number = 0;
  for (const Line& line : splitLines(text)) {
    Words directive;
    for (std::string& word : splitWords(line.text, ++number, ';') + Words{";"}) {
      if (word != ";") {
        directive.push_back(std::move(word));
      } else if (directive == Words{"quit"} || directive == Words{"exit"}) {
        return 0;
      } else if (!directive.empty()) {
        obey(client, std::exchange(directive, {}), asJson);
      }
    }
  }
  return 0;
}

}  // namespace berth::commands
