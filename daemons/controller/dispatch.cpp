// Admits hosts, and takes each call, message and reply to where it belongs.
#include "common/build_info.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/admission.hpp"
#include "daemons/controller/server.hpp"
#include "daemons/wire/overloaded.hpp"

namespace berth::controller {
namespace {

bool isQuery(const Call::Body& call) {
  return std::holds_alternative<ListJobs>(call) || std::holds_alternative<ListSteps>(call) ||
         std::holds_alternative<DescribeCluster>(call) || std::holds_alternative<DescribePolicy>(call) ||
         std::holds_alternative<Explain>(call);
}

}  // namespace

void Server::reply(ClientId client, const Reply& answer) {
  if (const auto route = routes_.find(client); route != routes_.end()) {
    links_.send(route->second.first, Relayed{route->second.second, {}, encode(answer)});
  } else {
    local_.reply(client, encode(answer));
  }
}

// Only a standby has this controller's own key.
void Server::admit(const Hello& hello, const std::string& key) {
  if (!hello.node.starts_with(kControllerPrefix)) {
    handle([&] { credentials_->admit(hello, key, currentTime()); });
  } else if (key != identity_.fingerprint() || !hello.invitation.empty()) {
    throw Error("only a standby controller can have that name");
  } else if (hello.node == station_.name) {
    throw Error("two controllers are named {}; give each its own host name or ControllerAddress", hello.node);
  }
  if (isBroken_ || (!storageTrouble_.empty() && !hello.invitation.empty())) {
    throw Error("the controller cannot write its database; try again later");
  }
}

void Server::onCall(ClientId client, Caller caller, std::string_view bytes) {
  auto& replies = cluster_->actions.replies;
  // To a node, no address would mean whichever controller is active when it gets the step.
  caller.address = caller.address.empty() && isShared() ? links_.ownAddress() : caller.address;
  try {
    Call call = decode<Call>(bytes);
    if (call.protocol != kProtocol) {
      throw Error(
          "this command is Berth {:.80} with protocol {}, and the controller is Berth {} with protocol {}; upgrade the "
          "older",
          printable(call.version), call.protocol, berthVersion(), kProtocol);
    }
    if (isQuery(call.body)) {
      queries_.push_back({client, caller, std::move(call.body)});
    } else if (!storageTrouble_.empty()) {
      onCallWithoutStorage({client, caller, std::move(call.body)});
    } else if (const auto* administration = std::get_if<Administer>(&call.body)) {
      Done done = administer(caller, *administration);
      replies.emplace_back(client, std::move(done));
    } else if (const auto* revision = std::get_if<Revise>(&call.body)) {
      Reply answer = revise(caller, *revision);
      replies.emplace_back(client, std::move(answer));
    } else if (!rollouts_->onCall(client, caller, call.body)) {
      controller::onCall(*cluster_, client, caller, call.body);
    }
  } catch (const Error& error) {
    replies.emplace_back(client, Refusal{error.what()});
  }
}

// Those who hold or wait for a job are left waiting. They call again once there is room.
void Server::onCallWithoutStorage(const Query& query) {
  const auto* submission = std::get_if<Submit>(&query.call);
  if (const std::optional<JobId> earlier =
          submission != nullptr ? findSubmission(*cluster_, query.caller, *submission) : std::nullopt) {
    cluster_->actions.replies.emplace_back(query.client, Submitted{*earlier});
  } else if (!std::holds_alternative<Await>(query.call) && !std::holds_alternative<StartStep>(query.call) &&
             !std::holds_alternative<Relinquish>(query.call)) {
    throw Error("{}", storageTrouble_);
  }
}

void Server::welcome(const std::string& host) {
  const Node* node = cluster_->findNode(host);
  const uint64_t firstCpu =
      node != nullptr && config_.settings.trustsNodeLines ? cluster_->indexOf(*node) * node->hardware.cpus : 0;
  const Settings& settings = config_.settings;
  links_.send(host, Welcome{settingsForNodes(settings), firstCpu, store_.epoch(),
                            isShared() ? settings.controllerTimeout : settings.nodeTimeout,
                            isShared() ? settings.controllerHosts : Words()});
  if (host.starts_with(kControllerPrefix)) {
    listControllers();
  }
  if (credentials_->isToRotate(host)) {
    links_.send(host, NextKey());
  }
}

void Server::listControllers() {
  cluster_->controllers.clear();
  for (const std::string& name : isShared() ? Words{station_.name} + links_.hosts() : Words()) {
    if (name.starts_with(kControllerPrefix)) {
      cluster_->controllers.push_back(name.substr(kControllerPrefix.size()));
    }
  }
}

// Like any daemon, this one gets its message after the commit.
void Server::sendToDaemon(const std::string& name, const Downward& message) {
  if (const auto* renew = std::get_if<Renew>(&message); renew != nullptr && name == station_.name) {
    planRound();
    loop::later([this, restarts = renew->restarts] {
      handle([&] { rollouts_->onBuild(station_.name, station_.renewal.answer(restarts)); });
    });
  } else {
    links_.send(name, message);
  }
}

void Server::onUpward(const std::string& host, const Upward& message) {
  std::visit(Overloaded{[&](const Relayed& call) {
                          const auto [entry, isNew] = relayed_.try_emplace({host, call.client}, lastRelayed_ + 1);
                          if (isNew) {
                            routes_[++lastRelayed_] = entry->first;
                          }
                          onCall(entry->second, {call.caller.user, call.caller.groups, links_.addressOf(host)},
                                 call.bytes);
                        },
                        [&](const ClientLeft& left) {
                          if (const auto entry = relayed_.extract({host, left.client})) {
                            routes_.erase(entry.mapped());
                            onClientGone(*cluster_, entry.mapped(), true);
                          }
                        },
                        [&](const Build& build) {
                          if (storageTrouble_.empty()) {
                            rollouts_->onBuild(host, build);
                          }
                        },
                        [&](const NextKey& key) {
                          if (credentials_->isToRotate(host) && storageTrouble_.empty()) {
                            credentials_->noteNextKey(host, toHex(fromHex(key.fingerprint.substr(0, 64))));
                            links_.send(host, key);
                          }
                        },
                        [&](const auto&) {
                          if (storageTrouble_.empty()) {
                            onHostMessage(*cluster_, host, message);
                          }
                        }},
             message);
}

void Server::onLinkLost(const std::string& host, double lastHeard) {
  for (auto entry = relayed_.lower_bound({host, 0}); entry != relayed_.end() && entry->first.first == host;
       entry = relayed_.erase(entry)) {
    routes_.erase(entry->second);
    onClientGone(*cluster_, entry->second, false);
  }
  onHostDisconnected(*cluster_, host, lastHeard);
  rollouts_->onLost(host);
  if (host.starts_with(kControllerPrefix)) {
    listControllers();
  }
}

}  // namespace berth::controller
