#include <unistd.h>

#include <csignal>

#include "common/text.hpp"
#include "daemons/controller/database.hpp"
#include "daemons/controller/monitor.hpp"
#include "daemons/controller/server.hpp"
#include "daemons/controller/standby.hpp"
#include "daemons/host/daemon_flags.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/places.hpp"
#include "daemons/wire/sockets.hpp"
#include "daemons/wire/stop_signals.hpp"

namespace berth::controller {
namespace {

constexpr Usage kUsage{"berth-controller [OPTION]...", "berth-controller\nberth-controller --check -f berth.conf"};
constexpr Usage kBackupUsage{
    "berth backup [OPTION]... FILE\n\n"
    "Copies the job database and the controller's key to a new SQLite file, while the cluster runs.",
    "berth backup /backups/berth-$(date +%F).db"};
constexpr Usage kMoveUsage{
    "berth move-database [OPTION]...\n\n"
    "Moves the job database and the controller's key from SQLite to berth.conf's DatabaseURL, while no controller "
    "runs.",
    "berth move-database\nberth move-database -f /etc/berth/berth.conf"};

fs::path stateFolder(const DaemonOptions& options, const Settings& settings) {
  return options.folder.empty() ? fs::path(settings.stateFolder) : options.folder / "state";
}

// The process, which is by turns a standby and the active controller. With SQLite it is only the latter.
class Controller {
 public:
  Controller(const Station& station, Config config) : station_(station), config_(std::move(config)) {
    station.renewal.watch([this] { stop(); });
    try {
      if (const Settings& settings = config_.settings; settings.metricsPort != 0) {
        monitor_.emplace(listenTcp(settings.metricsAddress, IndexSet::range(settings.metricsPort, 1)),
                         [this](bool withMetrics) { return duty_->standing(withMetrics); });
      }
    } catch (const Error& error) {
      log::warning("there are no metrics: {}; set another MetricsPort", error.what());
    }
  }

  int run() {
    if (config_.settings.databaseUrl.empty()) {
      leadAlone();
    } else {
      announceReady();
      while (takeTurn() && !isStopping_) {
        duty_.reset();
        ::usleep(300'000);  // if the trouble is this controller's own, another gets its chance
      }
    }
    log::info("stopped");
    if (station_.renewal.isDue() && !signals_.hasCome()) {
      station_.renewal.restart(station_.socket);
    }
    // A million jobs take a while to free, so they are left to the end of the process.
    static const Duty* const last = duty_.release();
    std::ignore = last;
    return signals_.exitStatus();
  }

 private:
  void stop() {
    isStopping_ = true;
    duty_->stop();
  }

  // Returns whether it has stepped down.
  bool lead(std::unique_ptr<Sql> database) {
    duty_.reset();
    auto owned = std::make_unique<Server>(station_, config_, std::move(database));
    Server& server = *owned;
    duty_ = std::move(owned);
    announceReady();
    loop::run();
    server.wipe();
    return server.isDeposed();
  }

  void leadAlone() {
    const fs::path file = station_.state / kDatabaseFile;
    try {
      lead(openSqlite(file));
    } catch (const StorageFailure& failure) {
      if (::access(file.c_str(), R_OK | W_OK) != 0 && errno == EACCES) {
        throw Error("cannot use {}: {}; give it to the controller's user with chown", file.native(), failure.what());
      }
      throw Error("cannot use {}: {}; make room on its disk or, if it is damaged, restore it or try sqlite3's .recover",
                  file.native(), failure.what());
    }
  }

  // Returns whether there is another to take.
  bool takeTurn() {
    auto owned = std::make_unique<Standby>(station_, config_.settings);
    Standby& standby = *owned;
    duty_ = std::move(owned);
    loop::run();
    std::unique_ptr<Sql> database = standby.takeDatabase();
    if (!database || isStopping_) {
      return false;
    }
    try {
      config_ = reloadConfig(station_.options, config_.settings);
    } catch (const Error& error) {
      log::warning("the configuration stays as it was: {}", error.what());
    }
    try {
      return lead(std::move(database));
    } catch (const StorageFailure& failure) {
      log::warning("cannot take over: {}", failure.what());
      return true;
    }
  }

  const Station& station_;
  Config config_;
  std::unique_ptr<Duty> duty_;
  bool isStopping_ = false;
  std::optional<Monitor> monitor_;
  StopSignals signals_{station_.options, [this] { stop(); }};
  loop::OnSignal hangUp_{SIGHUP, [this] { duty_->rereadConfig(); }};
};

int serve(const DaemonOptions& options) {
  patching::Renewal renewal(patching::Daemon::kController, options);
  Config config = patching::loadDaemonConfig(options);
  const Settings& settings = config.settings;
  const bool isSystemWide = options.folder.empty();
  const fs::path run = isSystemWide ? kControllerRunFolder : options.folder;
  const fs::path logs = isSystemWide ? "/var/log/berth-controller" : options.folder;
  const bool hasOwnAddress = !settings.controllerAddress.empty() && settings.controllerAddress != "0.0.0.0" &&
                             settings.controllerAddress != "::";
  const Station station{
      options,
      stateFolder(options, settings),
      run / kControllerSocket,
      options.logFile.empty() ? logs / "controller.log" : options.logFile,
      std::string(kControllerPrefix) + (hasOwnAddress ? settings.controllerAddress : splitFields(hostName(), '.')[0]),
      renewal};
  makeFolder(run);
  makeFolder(fs::absolute(station.log).parent_path());
  makeOwnFolder(station.state, 0700);
  if (settings.databaseUrl.empty() && isOnNetworkDisk(station.state)) {
    throw Error(
        "{} is on a network filesystem, where SQLite can lose jobs; set StateSaveLocation, or --dir, to a local disk",
        station.state.native());
  }
  const File lock = lockFolder(station.state, "controller");
  requireRightDatabase(settings, station.state);
  log::open(station.log, settings.logSize << 20);
  publishFile(run / "controller.pid", fmt::format("{}\n", ::getpid()), 0644);
  return Controller(station, std::move(config)).run();
}

void copyDatabase(const DaemonOptions& options, const Arguments& operands) {
  const Settings settings = patching::loadDaemonConfig(options).settings;
  try {
    if (operands.size() == 2 && operands[0] == "backup") {
      backUp(settings, stateFolder(options, settings), operands[1]);
    } else if (operands == Arguments{"move-database"}) {
      moveDatabase(settings, stateFolder(options, settings));
    } else {
      throw Error("it takes backup FILE, move-database, or only options; see --help");
    }
  } catch (const StorageFailure& failure) {
    throw Error("cannot copy the database: {}; nothing was changed", failure.what());
  }
}

int run(DaemonOptions& options) {
  bool listsOptions = false;
  bool onlyChecks = false;
  bool relaysMail = false;
  Flags flags = flagsFor(options);
  const std::string command = options.arguments.empty() ? "" : options.arguments[0];
  const Usage& copyUsage = command == "backup" ? kBackupUsage : kMoveUsage;
  const bool copies = command == "backup" || command == "move-database";
  if (copies) {
    for (Flag& flag : flags) {
      flag.help = flag.letter == 'f' || std::string_view(flag.name) == "dir" ? flag.help : "";
    }
  } else {
    flags.push_back({"check", 0, "", "Only check the configuration", setTo(onlyChecks)});
    flags.push_back({"options", 0, "", "List the settings of berth.conf", setTo(listsOptions)});
    flags.push_back({"relay-mail", 0, "", "", setTo(relaysMail)});
  }
  const Arguments operands = parseFlags(flags, copies ? copyUsage : kUsage, options.arguments);
  // As for the other commands.
  if (const fs::path folder = variable(userEnvironment(), "BERTH_DIR"); !operands.empty() && options.folder.empty()) {
    options.folder = folder;
    options.configFile = options.configFile.empty() && !folder.empty() && fs::exists(folder / "berth.conf")
                             ? folder / "berth.conf"
                             : options.configFile;
  }
  options.configFile = fs::absolute(options.configFile.empty() ? defaultConfigFile() : options.configFile);
  if (listsOptions) {
    fmt::print("{}", describeOptions());
  } else if (relaysMail) {
    deliverRelayedMail(patching::loadDaemonConfig(options).settings.mailProgram);
  } else if (onlyChecks) {
    const Config config = patching::loadDaemonConfig(options);
    fmt::print("{} nodes in {} partitions\n", config.nodes.size(), config.partitions.size());
  } else {
    becomeDaemon(options);
    if (operands.empty()) {
      return serve(options);
    }
    copyDatabase(options, operands);
  }
  return 0;
}

}  // namespace
}  // namespace berth::controller

int main(int count, char** words) {
  return berth::runLogged("berth-controller", [&] {
    berth::DaemonOptions options{.arguments = {words + 1, words + count}};
    return berth::controller::run(options);
  });
}
