// What admins ask of the daemon itself, and not of the core.
#include <array>

#include "common/error.hpp"
#include "daemons/controller/server.hpp"
#include "daemons/host/log.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/wire/invitation.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::controller {

Words controllerHostsOf(const Settings& settings) {
  return settings.controllerHosts.empty() ? Words{hostName()} : settings.controllerHosts;
}

Config reloadConfig(const DaemonOptions& options, const Settings& present) {
  Config config = patching::loadDaemonConfig(options);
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

void Server::reconfigure() {
  Config config = reloadConfig(station_.options, config_.settings);
  controller::reconfigure(*cluster_, config);
  config_ = std::move(config);
  log::open(station_.log, config_.settings.logSize << 20);
  log::info("the configuration has been read again");
  links_.setTimeout(static_cast<double>(config_.settings.nodeTimeout));
  for (const std::string& host : links_.hosts()) {
    if (const Node* node = cluster_->findNode(host); node != nullptr && !node->isConnected) {
      links_.drop(host, "it has to register as a node");
    } else {
      welcome(host);
    }
  }
}

void Server::rereadConfig() {
  try {
    handle([this] { reconfigure(); });
  } catch (const Error& error) {
    log::warning("the configuration stays as it was: {}", error.what());
  }
}

Done Server::administer(const Caller& caller, const Administer& call) {
  using Action = Administer::Action;
  constexpr std::array kDeeds = {
      "reconfigure the cluster", "stop the controller", "stop the daemons", "invite ", "revoke ", "rotate the key of "};
  if (call.action > Action::kRotate) {
    throw Error("the controller does not know this action; upgrade it");
  }
  authorize(*cluster_, caller, Role::kAdmin, kDeeds.at(static_cast<size_t>(call.action)) + compressHosts(call.nodes));
  const Settings& settings = config_.settings;
  if (call.action == Action::kInvite) {
    return {Invitation{controllerHostsOf(settings), settings.controllerPort, identity_.fingerprint(),
                       credentials_->invite(call.nodes, currentTime())}
                .text()};
  }
  for (const std::string& host : call.nodes) {
    credentials_->requireEnrolled(host);
  }
  for (const std::string& host : call.action == Action::kStopAll ? links_.hosts() : call.nodes) {
    if (call.action == Action::kRevoke) {
      links_.drop(host, "its key is revoked");
      credentials_->revoke(host);
    } else if (call.action == Action::kRotate) {
      credentials_->askToRotate(host);
      links_.send(host, NextKey());
    } else if (call.action == Action::kStopAll) {
      links_.send(host, Stop());
    }
  }
  if (call.action == Action::kReconfigure) {
    reconfigure();
  } else if (call.action == Action::kStopController || call.action == Action::kStopAll) {
    stop();
  }
  return {};
}

}  // namespace berth::controller
