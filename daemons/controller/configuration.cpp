// Changes the configuration that is in effect, and keeps each revision of it.
#include <sys/stat.h>

#include "common/error.hpp"
#include "daemons/controller/core/core.hpp"
#include "daemons/controller/revisions.hpp"
#include "daemons/controller/server.hpp"
#include "daemons/host/log.hpp"
#include "daemons/host/users.hpp"

namespace berth::controller {
namespace {

Config requireNoRestart(Config config, const Settings& present) {
  const auto fixed = [](const Settings& settings) {
    return std::tie(settings.controllerAddress, settings.controllerPort, settings.controllerTimeout,
                    settings.databaseUrl, settings.metricsAddress, settings.metricsPort, settings.stateFolder);
  };
  if (fixed(config.settings) != fixed(present)) {
    throw Error(
        "a change of ControllerAddress, ControllerPort, ControllerTimeout, DatabaseURL, MetricsAddress, "
        "MetricsPort or StateSaveLocation needs a restart of the controller");
  }
  return config;
}

// Where nobody has asked for a change, the best guess at its author.
std::string ownerOf(const fs::path& file) {
  struct stat status{};
  ::stat(file.c_str(), &status);
  return userName(status.st_uid);
}

}  // namespace

Config reloadConfig(const DaemonOptions& options, const Settings& present) {
  return requireNoRestart(patching::loadDaemonConfig(options), present);
}

void Server::resumeRevision() {
  newRevision_ = {.time = currentTime(), .author = ownerOf(station_.options.configFile), .cause = "start"};
  try {
    if (const std::optional<Revision> restored = Revisions(store_).standInFor(config_)) {
      config_ = requireNoRestart(configOf(*restored), config_.settings);
      newRevision_->overruled = restored->overruled;
      log::warning("revision {} is in effect, until {} changes", restored->number,
                   station_.options.configFile.native());
    }
  } catch (const Error& error) {
    log::warning("the restored revision gives way to {}: {}", station_.options.configFile.native(), error.what());
  }
}

void Server::keepRevision() {
  if (newRevision_) {
    newRevision_->sources = config_.sources;
    Revisions(store_).add(*newRevision_);
  }
}

void Server::takeConfig(Config config, Revision revision) {
  controller::reconfigure(*cluster_, config);
  config_ = std::move(config);
  revision.time = currentTime();
  newRevision_ = std::move(revision);
  keepRevision();
  log::open(station_.log, config_.settings.logSize << 20);
  log::info("the configuration has been read again");
  links_.setTimeout(static_cast<double>(config_.settings.nodeTimeout));
  for (const std::string& host : links_.hosts()) {
    welcome(host);
  }
}

Done Server::reconfigure(const std::string& author, const std::string& cause) {
  Config files = reloadConfig(station_.options, config_.settings);
  const std::optional<Revision> restored = Revisions(store_).standInFor(files);
  if (!restored) {
    takeConfig(std::move(files), {.author = author, .cause = cause});
    return {};
  }
  takeConfig(config_, {.overruled = restored->overruled});
  return {fmt::format("{} has not changed, so revision {} stays in effect.\n", station_.options.configFile.native(),
                      restored->number)};
}

void Server::rereadConfig() {
  try {
    handle([this] { reconfigure(ownerOf(station_.options.configFile), "SIGHUP"); });
  } catch (const Error& error) {
    log::warning("the configuration stays as it was: {}", error.what());
  }
}

// Revisions may hold the database's password. The files stay as they are: they are root's, and the controller is not.
Reply Server::revise(const Caller& caller, const Revise& call) {
  using Action = Revise::Action;
  const bool restores = call.action == Action::kRestore;
  authorize(*cluster_, caller, Role::kAdmin,
            restores ? fmt::format("restore revision {}", call.number) : "see revisions");
  const Revisions revisions(store_);
  if (!restores) {
    return RevisionView{call.action == Action::kShow ? std::vector{revisions.load(call.number)} : revisions.list()};
  }
  const Revision wanted = revisions.load(call.number);
  const Revision present = revisions.load(0);
  std::string mistake;
  std::string files = present.overruled.empty() ? present.digest : present.overruled;
  try {
    files = digestOf(patching::loadDaemonConfig(station_.options).sources);
  } catch (const Error& error) {
    mistake = fmt::format("The controller cannot start again until you mend this: {}\n", error.what());
  }
  takeConfig(requireNoRestart(configOf(wanted), config_.settings),
             {.author = caller.user.name, .cause = fmt::format("restore {}", wanted.number), .overruled = files});
  return Done{files == wanted.digest
                  ? mistake
                  : fmt::format("Revision {0} is in effect until {1} changes. Before you edit that, bring it into line "
                                "with `berth config show {0}`.\n{2}",
                                wanted.number, station_.options.configFile.native(), mistake)};
}

}  // namespace berth::controller
