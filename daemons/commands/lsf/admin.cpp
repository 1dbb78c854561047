// badmin and lsadmin.
#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/show/node_text.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::commands {
namespace {

// With no names, this host.
Words hostsOf(Client& client, Words names) {
  if (names.empty()) {
    names = {splitFields(hostName(), '.')[0]};
  }
  if (names != Words{"all"}) {
    return names;
  }
  names.clear();
  const ClusterView cluster = client.describeNodes();
  for (const NodeView* node : nodesNamed(cluster, {})) {
    const std::string& host = node->vnode ? node->vnode->host : node->record.name;
    if ((!node->vnode || node->vnode->machine.empty()) && (names.empty() || names.back() != host)) {
      names.push_back(host);
    }
  }
  return names;
}

void changeQueues(Client& client, const std::string& verb, const Words& names) {
  const std::vector<PartitionConfig> partitions = client.ask<ClusterView>(DescribeCluster()).partitions;
  const bool isForAll = names == Words{"all"};
  if (names.empty()) {
    throw UsageError("name the queues, or all");
  }
  requirePartitions(partitions, isForAll ? Words() : names);
  for (const PartitionConfig& partition : partitions) {
    if (isForAll || std::ranges::contains(names, partition.name)) {
      const bool takes = verb == "qopen" || (verb != "qclose" && partition.takesJobs());
      const bool starts = verb == "qact" || (verb != "qinact" && partition.startsJobs());
      const PartitionState open = starts ? PartitionState::kUp : PartitionState::kDown;
      const PartitionState closed = starts ? PartitionState::kDrain : PartitionState::kInactive;
      client.ask<Done>(ChangePartition{partition.name, takes ? open : closed});
    }
  }
}

}  // namespace

int badmin(const Arguments& arguments) {
  using Action = Administer::Action;
  std::string comment = "closed with badmin";
  const Flags flags = {{"C", 'C', "TEXT", "Why a host is closed", store(comment)},
                       {"f", 'f', "", "", accept},
                       {"v", 'v', "", "", accept}};
  Words words = parseFlags(
      flags,
      {.synopsis =
           "badmin [OPTION]... COMMAND\n\n  hopen|hclose [HOST...|all]      qopen|qclose|qact|qinact QUEUE...|all\n"
           "  ckconfig      reconfig      mbdrestart",
       .examples = "badmin hclose -C 'bad disk' node7\nbadmin reconfig",
       .hasOneDash = true},
      arguments);
  if (words.empty()) {
    throw UsageError("give a command; --help lists them");
  }
  const std::string verb = words[0];
  words.erase(words.begin());
  const std::map<std::string, std::pair<Action, std::string>> actions = {
      {"ckconfig", {Action::kCheckConfig, "No errors found."}},
      {"reconfig", {Action::kReconfigure, "Reconfiguration initiated"}},
      {"mbdrestart", {Action::kRestartController, "mbatchd restart initiated"}}};
  Client client;
  if (verb == "hopen" || verb == "hclose") {
    const Words hosts = hostsOf(client, words);
    client.ask<Done>(
        ChangeNodes{hosts, verb == "hopen" ? ChangeNodes::Action::kResume : ChangeNodes::Action::kDrain, comment});
    for (const std::string& host : hosts) {
      fmt::print("{} <{}> ...... done\n", verb == "hopen" ? "Open" : "Close", host);
    }
  } else if (verb == "qopen" || verb == "qclose" || verb == "qact" || verb == "qinact") {
    changeQueues(client, verb, words);
  } else if (const auto action = actions.find(verb); action != actions.end() && words.empty()) {
    fmt::print("{}{}\n", client.ask<Done>(Administer{action->second.first}).text, action->second.second);
  } else {
    refuse(join(Words{verb} + words, " "), "--help lists the commands that it has");
  }
  return 0;
}

int lsadmin(const Arguments& arguments) {
  const Words words =
      parseFlags({{"f", 'f', "", "", accept}, {"v", 'v', "", "", accept}},
                 {.synopsis = "lsadmin limrestart [HOST...|all]\n\nRestarts the hosts' agents. Their jobs go on.",
                  .examples = "lsadmin limrestart\nlsadmin limrestart all",
                  .hasOneDash = true},
                 arguments);
  if (words.empty() || words[0] != "limrestart") {
    refuse("lsadmin " + join(words, " "), "it has limrestart");
  }
  Client client;
  int status = 0;
  for (const std::string& host : hostsOf(client, {words.begin() + 1, words.end()})) {
    try {
      client.ask<Done>(Administer{Administer::Action::kRestartAgents, {host}});
      fmt::print("Restart LIM on <{}> ...... done\n", host);
    } catch (const Refused& refusal) {
      complain(refusal.what());
      status = 1;
    }
  }
  return status;
}

}  // namespace berth::commands
