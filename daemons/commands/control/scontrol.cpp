#include <algorithm>

#include "common/build_info.hpp"
#include "common/text.hpp"
#include "daemons/commands/control/scontrol_update.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/commands/show/scontrol_show.hpp"
#include "daemons/model/host_list.hpp"

namespace berth::commands {
namespace {

constexpr Usage kUsage{
    R"(scontrol [OPTION]... COMMAND

  show job|node|partition|reservation|licenses [NAME]
  show config     show hostnames|hostlist|hostlistsorted [HOSTS]
  hold|uhold|release|requeue|requeuehold|suspend|resume JOB...
  update JobId=JOB Key=Value...      write batch_script JOB [FILE|-]
  update NodeName=HOSTS State=DRAIN|DOWN|RESUME [Reason=TEXT]
  update PartitionName=NAME State=UP|DOWN|DRAIN|INACTIVE
  create|update|delete ReservationName=NAME [Key=Value]...
  ping     reconfigure     shutdown [controller])",
    "scontrol show job 1234\nscontrol update NodeName=node7 State=DRAIN Reason='bad disk'\n"
    "scontrol create ReservationName=upgrade StartTime=2027-03-01T08:00 Duration=4:00:00 Nodes=ALL Flags=MAINT"};

// A word may be cut short, down to `least` letters.
bool isWord(const std::string& given, std::string_view word, size_t least) {
  return given.size() >= std::min(least, word.size()) && word.starts_with(toLower(given));
}

Error unknown(const std::string& word) {
  return Error("invalid keyword: {}; --help lists those that Berth has", printable(word));
}

void showHostNames(const std::string& list, RecordPrinter& out) {
  if (list.empty()) {
    throw Error("host list is empty");
  }
  for (const std::string& name : expandHosts(list)) {
    out.isJson() ? out.add({{{"NodeName", name}}}) : fmt::print("{}\n", name);
  }
  out.finish();
}

void showHostList(const std::string& hostsOrFile, bool sorts, RecordPrinter& out) {
  Words names = expandHosts(hostsOrFile.starts_with('/') ? readFile(hostsOrFile) : hostsOrFile);
  if (sorts) {
    std::ranges::sort(names, isNaturallyBefore);
  }
  out.isJson() ? out.add({{{"NodeList", compressHosts(names)}}}) : fmt::print("{}\n", compressHosts(names));
  out.finish();
}

void show(const Words& words, RecordPrinter& out) {
  const auto [kind, named, _] = Assignment::of(words.empty() ? "" : words[0]);
  const std::string which = words.size() > 1 ? words[1] : named;
  Client client;
  if (isWord(kind, "jobs", 1) || isWord(kind, "jobid", 4)) {
    showJobs(client, which, out);
  } else if (isWord(kind, "nodes", 1) || isWord(kind, "nodename", 5)) {
    showNodes(client, which, out);
  } else if (isWord(kind, "partitions", 1) || isWord(kind, "partitionname", 10)) {
    showPartitions(client, which, out);
  } else if (isWord(kind, "reservations", 3) || isWord(kind, "reservationname", 12)) {
    showReservations(client, which, out);
  } else if (isWord(kind, "licenses", 3)) {
    showLicenses(client, which, out);
  } else if (isWord(kind, "config", 1)) {
    showConfig(client, out);
  } else if (isWord(kind, "hostnames", 5)) {
    showHostNames(which.empty() ? variable(userEnvironment(), "SLURM_JOB_NODELIST") : which, out);
  } else if (isWord(kind, "hostlistsorted", 5)) {
    showHostList(which, kind.size() > 8, out);
  } else {
    throw unknown(kind);
  }
}

void writeScript(const Words& words) {
  if (words.size() < 2 || !isWord(words[0], "batch_script", 5)) {
    throw Error("write takes batch_script JOB [FILE]");
  }
  const std::string script = Client().ask<Done>(GetScript{Selector::parse(words[1])}).text;
  const std::string file = words.size() > 2 ? words[2] : fmt::format("slurm-{}.sh", words[1]);
  if (file == "-") {
    fmt::print("{}", script);
    return;
  }
  File::create(file, 0600).write(script);
  fmt::print("batch script for job {} written to {}\n", words[1], file);
}

int ping(RecordPrinter& out) {
  Client client;
  client.setPatience(2);
  Words controllers;
  bool isUp = true;
  try {
    controllers = client.ask<ClusterView>(DescribeCluster()).controllers;
  } catch (const Unanswered&) {
    isUp = false;
  }
  // One that has no standby gives no name.
  controllers.resize(std::max<size_t>(controllers.size(), 1));
  for (const std::string& name : controllers) {
    const char* role = name == controllers[0] ? "primary" : "backup";
    const char* state = isUp ? "UP" : "DOWN";
    if (out.isJson()) {
      out.add({{{"Role", role}, {"Host", name}, {"State", state}}});
    } else {
      fmt::print("Controller({}){} is {}\n", role, name.empty() ? "" : " at " + printable(name), state);
    }
  }
  if (out.isJson()) {
    out.finish();
  }
  return isUp ? 0 : 1;
}

ChangeReservation reservationChange(const std::string& verb, const Words& rest) {
  std::optional<ChangeReservation> change = parseReservation(rest);
  if (!change) {
    throw Error("scontrol can {} only a reservation; nodes and partitions are in berth.conf", printable(verb));
  }
  change->action = isWord(verb, "create", 2) ? ChangeReservation::Action::kCreate : ChangeReservation::Action::kDelete;
  if (change->action == ChangeReservation::Action::kCreate) {
    lookUpNames(*change);
  }
  return *change;
}

Call::Body changeOf(const std::string& verb, const Words& rest) {
  using Action = ChangeJobs::Action;
  for (const auto& [word, action] : {std::pair("hold", Action::kHold),
                                     {"uhold", Action::kUserHold},
                                     {"release", Action::kRelease},
                                     {"requeue", Action::kRequeue},
                                     {"requeuehold", Action::kRequeueAndHold},
                                     {"suspend", Action::kSuspend},
                                     {"resume", Action::kResume}}) {
    if (toLower(verb) == word) {
      const std::vector<Selector> jobs =
          Selector::parseList(replaceAll(replaceAll(toLower(join(rest, ",")), "jobid=", ""), "job=", ""));
      if (jobs.empty()) {
        throw Error("too few arguments for keyword:{}", verb);
      }
      return ChangeJobs{jobs, action};
    }
  }
  if (isWord(verb, "create", 2) || isWord(verb, "delete", 3)) {
    return reservationChange(verb, rest);
  }
  if (isWord(verb, "update", 1)) {
    Call::Body call = parseUpdate(rest);
    if (auto* change = std::get_if<ChangeNodes>(&call); change != nullptr && change->nodes == Words{"ALL"}) {
      change->nodes.clear();
      for (const NodeView& node : Client().describeNodes().nodes) {
        change->nodes.push_back(node.record.name);
      }
    }
    if (auto* change = std::get_if<ChangeReservation>(&call)) {
      lookUpNames(*change);
    }
    return call;
  }
  if (isWord(verb, "reconfigure", 3) && rest.empty()) {
    return Administer{Administer::Action::kReconfigure};
  }
  if (isWord(verb, "shutdown", 8) && (rest.empty() || rest == Words{"controller"} || rest == Words{"slurmctld"})) {
    return Administer{rest.empty() ? Administer::Action::kStopAll : Administer::Action::kStopController};
  }
  throw unknown(verb);
}

// A change to a great many nodes goes in parts, so that it holds up nothing else.
int send(Call::Body call) {
  constexpr ptrdiff_t kNodesAtOnce = 4096;
  Client client;
  for (auto* change = std::get_if<ChangeNodes>(&call); change != nullptr && std::ssize(change->nodes) > kNodesAtOnce;) {
    client.ask<Done>(
        ChangeNodes{{change->nodes.end() - kNodesAtOnce, change->nodes.end()}, change->action, change->reason});
    change->nodes.resize(change->nodes.size() - kNodesAtOnce);
  }
  const auto done = client.ask<Done>(std::move(call));
  fmt::print("{}", done.text);
  return report(done);
}

}  // namespace

int scontrol(const Arguments& arguments) {
  RecordPrinter out;
  const auto ignore = [](const std::string&) {};
  Flags flags = out.flags();
  flags.append_range(Flags{{"details", 'd', "", "", ignore},
                           {"all", 'a', "", "", ignore},
                           {"quiet", 'Q', "", "", ignore},
                           {"verbose", 'v', "", "", ignore}});
  const Words words = parseFlags(flags, kUsage, arguments);
  if (words.empty()) {
    throw Error("give a command; --help lists them");
  }
  const Words rest(words.begin() + 1, words.end());
  if (isWord(words[0], "ping", 3)) {
    return ping(out);
  }
  if (isWord(words[0], "show", 3)) {
    show(rest, out);
  } else if (out.isJson()) {
    throw UsageError("only show and ping take --json");
  } else if (isWord(words[0], "write", 5)) {
    writeScript(rest);
  } else if (isWord(words[0], "version", 4)) {
    fmt::print("berth {}\n", berthVersion());
  } else {
    return send(changeOf(words[0], rest));
  }
  return 0;
}

}  // namespace berth::commands
