#include <unistd.h>

#include <csignal>

#include "common/text.hpp"
#include "daemons/agent/agent.hpp"
#include "daemons/agent/enrolment.hpp"
#include "daemons/agent/list_vnodes.hpp"
#include "daemons/host/daemon_flags.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/places.hpp"
#include "daemons/wire/sockets.hpp"
#include "daemons/wire/stop_signals.hpp"

namespace berth::agent {
namespace {

constexpr Usage kUsage{
    "berth-agent [OPTION]...\n       berth enrol [OPTION]... [INVITATION]\n\n"
    "With no INVITATION, enrol reads one from standard input.",
    "berth invite node1 | ssh root@node1 berth enrol\nberth-agent"};

int serve(const DaemonOptions& options, const Settings& settings, const fs::path& spool, patching::Renewal& renewal) {
  const fs::path run = options.folder.empty() ? kAgentRunFolder : spool;
  const fs::path logs = options.folder.empty() ? "/var/log/berth-agent" : spool;
  const AgentPlaces places{spool, run / kAgentSocket, options.logFile.empty() ? logs / "agent.log" : options.logFile};
  makeFolder(run);
  makeFolder(fs::absolute(places.log).parent_path());
  const File lock = lockFolder(spool, "agent");
  log::open(places.log, settings.logSize << 20);
  publishFile(run / "agent.pid", fmt::format("{}\n", ::getpid()), 0644);
  const Agent agent(options, places, renewal);
  renewal.watch(loop::stop);
  const StopSignals signals(options, loop::stop);
  announceReady();
  loop::run();
  if (signals.hasParentDied()) {
    agent.abandonJobs();
  }
  log::info("stopped");
  if (renewal.isDue() && !signals.hasCome()) {
    renewal.restart(places.socket);
  }
  return signals.exitStatus();
}

int run(const Arguments& arguments) {
  if (!arguments.empty() && arguments[0] == "inventory") {
    return listVnodes({arguments.begin() + 1, arguments.end()});
  }
  DaemonOptions options{.arguments = arguments};
  std::string name = splitFields(hostName(), '.')[0];
  Flags flags = flagsFor(options);
  flags.push_back({"name", 0, "NAME", "Enrol under this name (default: the host's short name)", store(name)});
  bool mayBeNew = false;
  flags.push_back({"if-enrolled", 0, "", "Until this host is enrolled, say so and end well", setTo(mayBeNew)});
  bool onlyChecks = false;
  flags.push_back({"check", 0, "", "Only check the configuration", setTo(onlyChecks)});
  const Arguments operands = parseFlags(flags, kUsage, arguments);
  if (!operands.empty() && (operands[0] != "enrol" || operands.size() > 2)) {
    throw Error("it takes enrol, or only options; see --help");
  }
  if (!options.configFile.empty() && !fs::exists(options.configFile)) {
    throw systemError("open", options.configFile.native(), ENOENT);
  }
  options.configFile = fs::absolute(options.configFile.empty() ? defaultConfigFile() : options.configFile);
  if (onlyChecks) {
    patching::loadAgentSettings(options);
    return 0;
  }
  becomeDaemon(options);
  patching::Renewal renewal(patching::Daemon::kAgent, options);
  const Settings settings = patching::loadAgentSettings(options);
  const fs::path spool =
      options.folder.empty() ? fs::path(settings.spoolFolder) : fs::absolute(options.folder).lexically_normal();
  makeOwnFolder(spool, 0711);
  if (operands.empty() && mayBeNew && !isEnrolled(spool)) {
    log::warning("this host is not enrolled yet; give `berth invite {}` to `berth enrol`, and start the agent again",
                 name);
    announceReady();
    return 0;
  }
  if (operands.empty()) {
    return serve(options, settings, spool, renewal);
  }
  const bool isOnInput = operands.size() == 1 || operands[1] == "-";
  enrol(spool, name, Invitation::parse(isOnInput ? readInput() : operands[1]));
  fmt::print("{} is enrolled; start berth-agent, or restart it if it runs under another name\n", name);
  return 0;
}

}  // namespace
}  // namespace berth::agent

int main(int count, char** words) {
  return berth::runLogged("berth-agent", [&] { return berth::agent::run({words + 1, words + count}); });
}
