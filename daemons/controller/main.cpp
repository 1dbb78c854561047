#include <unistd.h>

#include <csignal>

#include "common/text.hpp"
#include "daemons/controller/server.hpp"
#include "daemons/host/daemon_flags.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/places.hpp"
#include "daemons/wire/stop_signals.hpp"

namespace berth::controller {
namespace {

Identity loadIdentity(const fs::path& file) {
  if (!fs::exists(file)) {
    replaceFile(file, Identity::newKey() + "\n");
  }
  try {
    return Identity(std::string(trim(readFile(file))));
  } catch (const Error& error) {
    throw Error("{}: {}; restore it, or delete it and enrol every host again", file.native(), error.what());
  }
}

int serve(const DaemonOptions& options) {
  Config config = loadConfig(options.configFile);
  const bool isSystemWide = options.folder.empty();
  const fs::path state = isSystemWide ? fs::path(config.settings.stateFolder) : options.folder / "state";
  const fs::path run = isSystemWide ? kControllerRunFolder : options.folder;
  const fs::path logs = isSystemWide ? "/var/log/berth-controller" : options.folder;
  const ServerPlaces places{state / "berth.db", run / kControllerSocket,
                            options.logFile.empty() ? logs / "controller.log" : options.logFile};
  makeFolder(run);
  makeFolder(fs::absolute(places.log).parent_path());
  makeOwnFolder(state, 0700);
  if (isOnNetworkDisk(state)) {
    throw Error(
        "{} is on a network filesystem, where SQLite can lose jobs; set StateSaveLocation, or --dir, to a local disk",
        state.native());
  }
  const File lock = lockFolder(state, "controller");
  log::open(places.log, config.settings.logSize << 20);
  const Identity identity = loadIdentity(state / "controller.key");
  publishFile(run / "controller.pid", fmt::format("{}\n", ::getpid()), 0644);
  try {
    // The jobs are left to the end of the process, since freeing a million of them takes a while.
    static Server& server = *new Server(options, places, std::move(config), identity);
    const StopSignals signals(options, [] { server.stop(); });
    const loop::OnSignal hangUp(SIGHUP, [] { server.rereadConfig(); });
    announceReady();
    loop::run();
    server.wipe();
    log::info("stopped");
    return signals.exitStatus();
  } catch (const StorageFailure& failure) {
    throw Error("cannot use {}: {}; make room on its disk or, if it is damaged, restore it or try sqlite3's .recover",
                places.database.native(), failure.what());
  }
}

int run(DaemonOptions& options, const Arguments& arguments) {
  bool listsOptions = false;
  bool onlyChecks = false;
  bool relaysMail = false;
  Flags flags = flagsFor(options);
  flags.push_back({"check", 0, "", "Only check the configuration", setTo(onlyChecks)});
  flags.push_back({"options", 0, "", "List the settings of berth.conf", setTo(listsOptions)});
  flags.push_back({"relay-mail", 0, "", "", setTo(relaysMail)});
  if (!parseFlags(flags, {"berth-controller [OPTION]...", "berth-controller\nberth-controller --check -f berth.conf"},
                  arguments)
           .empty()) {
    throw Error("it takes only options; see --help");
  }
  options.configFile = fs::absolute(options.configFile.empty() ? defaultConfigFile() : options.configFile);
  if (listsOptions) {
    fmt::print("{}", describeOptions());
  } else if (relaysMail) {
    deliverRelayedMail(loadConfig(options.configFile).settings.mailProgram);
  } else if (onlyChecks) {
    const Config config = loadConfig(options.configFile);
    fmt::print("{} nodes in {} partitions\n", config.nodes.size(), config.partitions.size());
  } else {
    becomeDaemon(options);
    return serve(options);
  }
  return 0;
}

}  // namespace
}  // namespace berth::controller

int main(int count, char** words) {
  return berth::runLogged("berth-controller", [&] {
    berth::DaemonOptions options;
    return berth::controller::run(options, {words + 1, words + count});
  });
}
