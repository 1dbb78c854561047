#include "daemons/commands/accounting/archive.hpp"
#include "daemons/commands/policy/party_list.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/host/users.hpp"

namespace berth::commands {
namespace {

using Action = ChangeParties::Action;

constexpr Usage kUsage{
    R"(sacctmgr [OPTION]... COMMAND

  add    user|group|account|qos NAME,... [Key=Value]...
  modify user|group|account|qos NAME,... set Key=Value...
  delete user|group|account|qos NAME,...
  delete user NAME account=NAME
  list   user|group|account|qos|association [NAME,...] [withassoc] [format=FIELD,...]
  archive dump PurgeJobAfter=N{months|days|hours} [Directory=DIR]

`berth-controller --options` lists the keys. The name DEFAULT stands for all that have no setting of their own.)",
    "sacctmgr add account physics GrpTRES=cpu=512 Fairshare=30\nsacctmgr add user ann account=physics\n"
    "sacctmgr add qos urgent Priority=1000 Preempt=normal\nsacctmgr modify user ann set QOS+=urgent MaxJobs=20"};

struct Command {
  std::optional<Action> action;  // nothing to list
  PartyChoice choice;
  Words settings;
};

std::optional<Action> parseAction(const std::string& word) {
  const std::string verb = oneOf(word, {"add", "create", "modify", "update", "delete", "remove", "list", "show"});
  if (verb == "list" || verb == "show") {
    return std::nullopt;
  }
  if (verb == "add" || verb == "create") {
    return Action::kAdd;
  }
  return verb == "modify" || verb == "update" ? Action::kModify : Action::kDelete;
}

std::optional<PartyKind> parseKind(const std::string& word) {
  const std::string entity = toLower(word);
  for (const auto& [name, kind] : {std::pair<std::string_view, std::optional<PartyKind>>{"users", PartyKind::kUser},
                                   {"groups", PartyKind::kGroup},
                                   {"accounts", PartyKind::kAccount},
                                   {"qos", PartyKind::kQos},
                                   {"associations", std::nullopt}}) {
    if (entity.size() >= 3 && name.starts_with(entity)) {
      return kind;
    }
  }
  throw Error("Berth has user, group, account, qos and association, and not '{:.80}'", printable(word));
}

// Returns false if the word is a setting.
bool takeCondition(Command& command, const std::string& word) {
  PartyChoice& choice = command.choice;
  const size_t equals = word.find('=');
  const std::string key = equals == std::string::npos ? "name" : toLower(word.substr(0, equals));
  const Words values = split(word.substr(equals + 1), ',');
  const bool isName = key == "name" || key == "names";
  if (key == "account" || key == "accounts" || (isName && choice.kind == PartyKind::kAccount)) {
    choice.accounts.append_range(values);
  } else if (isName ||
             ((key == "user" || key == "users") && choice.kind.value_or(PartyKind::kUser) == PartyKind::kUser)) {
    choice.names.append_range(values);
  } else if (key == "format") {
    choice.format += "," + word.substr(equals + 1);
  } else {
    // There is one cluster, and every account is under the root.
    return key == "cluster" || key == "clusters" || toLower(word) == "parent=root";
  }
  return true;
}

Command parse(const Words& words) {
  if (words.size() < 2) {
    throw UsageError("give a command, and what it is about; --help lists them");
  }
  Command command{parseAction(words[0]), {parseKind(words[1])}};
  bool isSetting = false;
  for (const std::string& word : Words(words.begin() + 2, words.end())) {
    if (const std::string lower = toLower(word); lower == "set" || lower == "where") {
      isSetting = lower == "set";
    } else if (lower == "withassoc" || lower == "tree") {
      command.choice.withAssociations = true;
    } else if (isSetting || !takeCondition(command, word)) {
      if (command.action != Action::kAdd && !(isSetting && command.action == Action::kModify)) {
        throw Error("Unknown condition: {:.80}; Berth chooses by name and account, and settings follow `set`",
                    printable(word));
      }
      command.settings.push_back(word);
    }
  }
  return command;
}

// A user's limits are not for each of their accounts, as they are in Slurm.
Words usersToModify(Client& client, const PartyChoice& choice) {
  Words names;
  for (const Party& user : chosenAmong(fetchParties(client), PartyKind::kUser, choice)) {
    if (std::ranges::any_of(user.accounts, [&](const std::string& account) {
          return std::ranges::count(choice.accounts, account) == 0;
        })) {
      throw Error(
          "{0} has other accounts too, and a user's settings hold in all; leave out account=, or set MaxJobs and the "
          "like on the account",
          user.name);
    }
    names.push_back(user.name);
  }
  return names;
}

// So that a slip of the pen does not make one.
void requireUsers(Client& client, const Words& names) {
  const Parties known = fetchParties(client);
  for (const std::string& name : names) {
    if (name != kDefaultParty && !known.has(PartyKind::kUser, name)) {
      parseUser(name);
    }
  }
}

ChangeParties changeOf(Client& client, Command command, Action action) {
  const PartyChoice& choice = command.choice;
  if (!choice.kind) {
    throw Error("an association is changed through its user or its account");
  }
  Words names = choice.kind == PartyKind::kAccount ? choice.accounts : choice.names;
  if (choice.kind == PartyKind::kUser && !choice.accounts.empty()) {
    if (action == Action::kModify) {
      names = usersToModify(client, choice);
    } else {
      command.settings.push_back((action == Action::kAdd ? "Account+=" : "Account-=") + join(choice.accounts, ","));
      action = action == Action::kAdd ? action : Action::kModify;
    }
  } else if (choice.kind != PartyKind::kAccount && !choice.accounts.empty()) {
    throw Error("only users have accounts");
  }
  if (names.empty() || (action == Action::kModify && command.settings.empty())) {
    throw Error("{}",
                names.empty() ? "Nothing modified: no name is given, or none matches" : "give the changes after `set`");
  }
  if (action == Action::kModify && choice.kind == PartyKind::kUser) {
    requireUsers(client, names);
  }
  ChangeParties call{action};
  for (const std::string& name : names) {
    call.entries.push_back({*choice.kind, name, command.settings});
  }
  if (!call.isSound()) {
    throw Error("that is too many names at once");
  }
  return call;
}

}  // namespace

int sacctmgr(const Arguments& arguments) {
  Report report;
  bool withAssociations = false;
  const auto ignore = [](const std::string&) {};
  Flags flags = report.flags();
  flags.insert(flags.end(),
               {{"associations", 's', "", "List a line for each of a user's accounts", setTo(withAssociations)},
                {"immediate", 'i', "", "", ignore},
                {"quiet", 'Q', "", "", ignore}});
  const Arguments words = parseFlags(flags, kUsage, arguments);
  if (!words.empty() && toLower(words[0]) == "archive") {
    archiveRecords({words.begin() + 1, words.end()});
    return 0;
  }
  Command command = parse(words);
  command.choice.withAssociations = command.choice.withAssociations || withAssociations;
  if (const std::optional<Action> action = command.action) {
    Client client;
    client.ask<Done>(changeOf(client, std::move(command), *action));
  } else {
    listParties(command.choice, report);
  }
  return 0;
}

}  // namespace berth::commands
