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

Done Server::administer(const Caller& caller, const Administer& call) {
  using Action = Administer::Action;
  constexpr std::array kDeeds = {"reconfigure the cluster",
                                 "stop the controller",
                                 "stop the daemons",
                                 "invite ",
                                 "revoke ",
                                 "rotate the key of ",
                                 "check the configuration",
                                 "restart the controller",
                                 "restart the agents of "};
  if (call.action > Action::kRestartAgents) {
    throw Error("the controller does not know this action; upgrade it");
  }
  authorize(*cluster_, caller, Role::kAdmin, kDeeds.at(static_cast<size_t>(call.action)) + compressHosts(call.nodes));
  const Settings& settings = config_.settings;
  if (call.action == Action::kInvite) {
    return {Invitation{controllerHostsOf(settings), settings.controllerPort, identity_.fingerprint(),
                       credentials_->invite(call.nodes, currentTime())}
                .text()};
  }
  if (call.action == Action::kCheckConfig) {
    patching::loadDaemonConfig(station_.options);
    return {};
  }
  for (const std::string& host : call.nodes) {
    credentials_->requireEnrolled(host);
    if (call.action == Action::kRestartAgents && !links_.has(host)) {
      throw Error("{} is not answering; start its agent there", host);
    }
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
    } else if (call.action == Action::kRestartAgents) {
      cluster_->actions.messages.emplace_back(host, Renew{true, true});
    }
  }
  if (call.action == Action::kReconfigure) {
    return reconfigure(caller.user.name, "reconfigure");
  }
  if (call.action == Action::kRestartController) {
    station_.renewal.insist();
  } else if (call.action == Action::kStopController || call.action == Action::kStopAll) {
    stop();
  }
  return {};
}

}  // namespace berth::controller
