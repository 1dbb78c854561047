#include "daemons/controller/server.hpp"

#include <unistd.h>

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/controller/core/admission.hpp"
#include "daemons/host/heap.hpp"
#include "daemons/host/log.hpp"
#include "daemons/wire/overloaded.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::controller {
namespace {

// Deleted scripts are wiped after a quiet moment, or else after the longer time.
constexpr double kQuietBeforeWipe = 1;
constexpr double kLongestBeforeWipe = 30;
constexpr double kProbeInterval = 1;

Now presentTime() { return {currentTime(), loop::now()}; }

bool isQuery(const Call::Body& call) {
  return std::holds_alternative<ListJobs>(call) || std::holds_alternative<DescribeCluster>(call) ||
         std::holds_alternative<DescribePolicy>(call) || std::holds_alternative<Explain>(call);
}

}  // namespace

Server::Server(const DaemonOptions& options, const ServerPlaces& places, Config config, const Identity& identity)
    : options_(options),
      places_(places),
      config_(std::move(config)),
      identity_(identity),
      store_(places.database),
      links_(listenTcp(config_.settings.controllerAddress, IndexSet::range(config_.settings.controllerPort, 1)),
             identity,
             {.admit =
                  [this](const Hello& hello, const std::string& key) {
                    handle([&] { credentials_->admit(hello, key, currentTime()); });
                    if (isBroken_ || (!storageTrouble_.empty() && !hello.invitation.empty())) {
                      throw Error("the controller cannot write its database; try again later");
                    }
                  },
              .onAdmitted = [this](const std::string& host, const Hello&) { welcome(host); },
              .onMessage = [this](const std::string& host,
                                  const Upward& message) { handle([&] { onUpward(host, message); }); },
              .onLost = [this](const std::string& host, double heard) { handle([&] { onLinkLost(host, heard); }); },
              .onHeld = [this] { planRound(); }}),
      local_(places.socket, options.isPrivate,
             {.onCall = [this](ClientId client, const Caller& caller,
                               std::string_view call) { handle([&] { onCall(client, caller, call); }); },
              .onLeft = [this](ClientId client) { handle([&] { onClientGone(*cluster_, client, true); }); }}) {
  startAfresh();
  links_.setTimeout(static_cast<double>(config_.settings.nodeTimeout));
  log::info("Berth {} is serving {} jobs and {} nodes", berthVersion(), cluster_->jobs.size(), cluster_->nodes.size());
}

// As after a restart: agents register again, and commands send their calls again.
void Server::startAfresh() {
  links_.dropAll();
  local_.dropAll();
  queries_.clear();
  routes_.clear();
  relayed_.clear();
  store_.rollBack();
  cluster_.reset();
  cluster_ = restore(config_, store_, presentTime(), ::geteuid());
  credentials_ = std::make_unique<Credentials>(store_);
  isBroken_ = false;
  planRound();
}

void Server::probeStorage() {
  try {
    store_.rollBack();
    store_.probe();
    log::warning("the database can be written again");
    storageTrouble_.clear();
    startAfresh();
  } catch (const StorageFailure&) {
    probe_.set(kProbeInterval);
  }
}

void Server::handle(const std::function<void()>& event) {
  if (isBroken_) {
    return;
  }
  try {
    if (storageTrouble_.empty()) {
      advance(*cluster_, presentTime());
    }
    planRound();
    event();
  } catch (const StorageFailure& failure) {
    isBroken_ = true;
    storageTrouble_ = fmt::format("the controller cannot write {}: {}; it takes no new work until there is room there",
                                  places_.database.native(), failure.what());
    log::warning("{}", storageTrouble_);
    loop::later([this] { startAfresh(); });
    probe_.set(kProbeInterval);
  }
}

void Server::planRound() {
  if (!std::exchange(isRoundPlanned_, true)) {
    loop::later([this] { finishRound(); });
  }
}

void Server::finishRound() {
  isRoundPlanned_ = true;
  handle([this] {
    Actions actions = settle(*cluster_);
    if (storageTrouble_.empty()) {
      store_.commit();
    }
    carryOut(std::move(actions));
    preferHugePages();
    // One for each round, so that however many there are, a launch waits for one at most.
    if (!queries_.empty()) {
      controller::onCall(*cluster_, queries_.front().client, queries_.front().caller, queries_.front().call);
      queries_.pop_front();
      carryOut(std::exchange(cluster_->actions, {}));
    }
    wake_.set(queries_.empty() ? std::max(secondsToWait(*cluster_), storageTrouble_.empty() ? 0.0 : 1.0) : 0);
    if (store_.needsWipe() && storageTrouble_.empty()) {
      wipeBy_ = wipeBy_ == 0 ? loop::now() + kLongestBeforeWipe : wipeBy_;
      wipe_.set(std::min(kQuietBeforeWipe, wipeBy_ - loop::now()));
    }
  });
  isRoundPlanned_ = false;
  if (isStopping_) {
    loop::stop();
  }
}

void Server::carryOut(Actions actions) {
  for (auto& [node, order] : actions.orders) {
    links_.send(node, std::move(order));
  }
  links_.release();
  for (const auto& [client, answer] : actions.replies) {
    reply(client, answer);
  }
  links_.release();
  for (const Mail& mail : actions.mails) {
    mailer_.send(config_.settings.mailProgram, mail);
  }
  for (const std::string& line : actions.events) {
    log::write(log::Level::kInfo, line);
  }
  for (const std::string& line : actions.warnings) {
    log::write(log::Level::kWarning, line);
  }
}

void Server::reply(ClientId client, const Reply& answer) {
  if (const auto route = routes_.find(client); route != routes_.end()) {
    links_.send(route->second.first, Relayed{route->second.second, {}, encode(answer)});
  } else {
    local_.reply(client, encode(answer));
  }
}

void Server::onCall(ClientId client, const Caller& caller, std::string_view bytes) {
  auto& replies = cluster_->actions.replies;
  try {
    Call call = decode<Call>(bytes);
    if (call.protocol != kProtocol) {
      throw Error("this command speaks protocol {}, and the controller, Berth {}, speaks {}; upgrade the older",
                  call.protocol, berthVersion(), kProtocol);
    }
    if (isQuery(call.body)) {
      queries_.push_back({client, caller, std::move(call.body)});
    } else if (!storageTrouble_.empty()) {
      onCallWithoutStorage({client, caller, std::move(call.body)});
    } else if (const auto* administration = std::get_if<Administer>(&call.body)) {
      Done done = administer(caller, *administration);
      replies.emplace_back(client, std::move(done));
    } else {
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
  links_.send(host, Welcome{settingsForNodes(config_.settings), firstCpu});
  if (credentials_->isToRotate(host)) {
    links_.send(host, NextKey());
  }
}

void Server::onUpward(const std::string& host, const Upward& message) {
  // A host that is not a node only relays.
  Node* node = storageTrouble_.empty() ? cluster_->findNode(host) : nullptr;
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
                        [&](const NextKey& key) {
                          if (credentials_->isToRotate(host) && storageTrouble_.empty()) {
                            credentials_->noteNextKey(host, toHex(fromHex(key.fingerprint.substr(0, 64))));
                            links_.send(host, key);
                          }
                        },
                        [&](const auto&) {
                          if (node != nullptr) {
                            onNodeMessage(*cluster_, *node, message);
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
  if (Node* node = cluster_->findNode(host); node != nullptr && node->isConnected) {
    onDisconnected(*cluster_, *node, lastHeard);
  }
}

void Server::wipe() {
  finishRound();
  if (!isBroken_ && storageTrouble_.empty()) {
    store_.wipe();
  }
  wipeBy_ = 0;
  wipe_.cancel();
}

void Server::stop() {
  isStopping_ = true;
  planRound();
}

}  // namespace berth::controller
