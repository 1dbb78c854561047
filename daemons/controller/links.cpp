#include "daemons/controller/links.hpp"

#include <unistd.h>

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "daemons/host/log.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::controller {
namespace {

constexpr size_t kHelloLimit = 2048;
constexpr size_t kLinkLimit = size_t{64} << 20;
constexpr double kGreetingWait = 30;
constexpr double kLongestPulse = 10;

}  // namespace

Links::Links(File listener, const Identity& identity, Handlers handlers)
    : identity_(identity),
      handlers_(std::move(handlers)),
      listener_(std::move(listener), [this](File socket) { accept(std::move(socket)); }) {}

void Links::accept(File socket) {
  // Strangers may not use up the descriptors. The oldest makes way, so that they cannot keep an agent out either.
  if (strangers_.size() >= static_cast<size_t>(::sysconf(_SC_OPEN_MAX)) / 4) {
    links_.at(strangers_.extract(strangers_.begin()).key()).connection->close("there are too many strangers");
  }
  const uint64_t id = ++lastId_;
  Link& link = links_[id];
  link.address = peerAddressOf(socket.descriptor());
  strangers_[id] = loop::now() + kGreetingWait;
  const auto onMessage = [this, id, &link](std::string_view bytes) {
    const auto message = decode<Upward>(bytes);
    link.lastHeard = loop::now();
    unanswered_ = link.isWitness ? 0 : unanswered_;
    if (!link.host.empty()) {
      handlers_.onMessage(link.host, message);
    } else if (const auto* hello = std::get_if<Hello>(&message);
               hello != nullptr && !std::exchange(link.hasGreeted, true)) {
      greet(id, *hello);
    } else {
      throw Error("it spoke out of turn");
    }
  };
  const auto onClosed = [this, id, &link](const std::string& reason) {
    disown(link, reason);
    strangers_.erase(id);
    links_.erase(id);
  };
  link.connection = std::make_unique<Connection>(TlsTransport::server(std::move(socket), identity_), kHelloLimit,
                                                 Connection::Handlers{onMessage, onClosed});
}

void Links::greet(uint64_t id, const Hello& hello) {
  Link& link = links_.at(id);
  try {
    handlers_.admit(hello, dynamic_cast<const TlsTransport&>(link.connection->transport()).peer());
    if (hello.protocol != kProtocol) {
      throw Error(
          "the agent is Berth {:.80} with protocol {}, and the controller is Berth {} with protocol {}; upgrade the "
          "older",
          hello.version, hello.protocol, berthVersion(), kProtocol);
    }
  } catch (const Error& error) {
    if (loop::now() - lastComplaint_ > 1) {
      log::warning("refused {}: {}", link.address, error.what());
      lastComplaint_ = loop::now();
    }
    link.connection->send(encode(Downward(Refusal{error.what()})));
    link.connection->closeOnceSent("it was refused");
    return;
  }
  drop(hello.node, "it has connected again");
  if (!hello.invitation.empty()) {
    log::info("{} is enrolled, from {}", hello.node, link.address);
    held_.insert(held_.end(), {{id, encode(Downward(Welcome{.epoch = handlers_.epoch()}))}, {id, ""}});
    handlers_.onHeld();
    return;
  }
  log::info("{} has connected from {}, with Berth {:.80}", hello.node, link.address, hello.version);
  strangers_.erase(id);
  link.host = hello.node;
  if (!isLoopback(link.address)) {
    ownAddress_ = ownAddressOf(link.connection->transport().descriptor());
    link.isWitness = link.address != ownAddress_ && !link.host.starts_with(kControllerPrefix);
  }
  link.connection->setLimit(kLinkLimit);
  byHost_[link.host] = id;
  handlers_.onAdmitted(link.host, hello);
}

void Links::disown(Link& link, const std::string& reason) {
  if (const std::string host = std::exchange(link.host, ""); !host.empty()) {
    log::info("lost the link to {}: {}", host, reason);
    byHost_.erase(host);
    link.connection->close(reason);
    handlers_.onLost(host, link.lastHeard);
  }
}

void Links::send(const std::string& host, const Downward& message) {
  if (const auto found = byHost_.find(host); found != byHost_.end()) {
    held_.emplace_back(found->second, encode(message));
    handlers_.onHeld();
  }
}

void Links::release() {
  for (const auto& [id, bytes] : std::exchange(held_, {})) {
    if (const auto found = links_.find(id); found != links_.end()) {
      bytes.empty() ? found->second.connection->closeOnceSent("it is done") : found->second.connection->send(bytes);
    }
  }
}

void Links::drop(const std::string& host, const std::string& reason) {
  if (const auto found = byHost_.find(host); found != byHost_.end()) {
    disown(links_.at(found->second), reason);
  }
}

void Links::dropAll() {
  links_.clear();
  strangers_.clear();
  byHost_.clear();
  held_.clear();
}

void Links::setTimeout(double seconds) {
  timeout_ = seconds;
  checkPulses();
}

void Links::checkPulses() {
  const double now = loop::now();
  const double interval = std::min(timeout_ / 4, kLongestPulse);
  // If this process was stopped, the silence was its own.
  const bool wasAway = now - std::exchange(lastPulse_, now) > 2 * interval;
  for (auto& [id, link] : links_) {
    link.lastHeard = wasAway ? now : link.lastHeard;
    if (link.host.empty()) {
      continue;
    }
    if (now - link.lastHeard > timeout_) {
      disown(link, "it has gone silent");
    } else {
      link.connection->send(encode(Downward(Heartbeat())));
    }
  }
  for (const auto& [id, deadline] : strangers_) {
    if (deadline < now) {
      links_.at(id).connection->close("it did not say who it is");
    }
  }
  pulse_.set(interval);
}

// To spare a large cluster, only a few have to answer, until those have not.
unsigned Links::beat() {
  constexpr size_t kFewAsked = 3;
  const std::string quiet = encode(Downward(Heartbeat{true}));
  const std::string asking = encode(Downward(Heartbeat()));
  size_t witnesses = 0;
  for (const auto& [host, id] : byHost_) {
    const Link& link = links_.at(id);
    witnesses += link.isWitness ? 1 : 0;
    const bool asks = link.isWitness && (witnesses <= kFewAsked || unanswered_ > 1);
    link.connection->send(asks ? asking : quiet);
  }
  return std::exchange(unanswered_, witnesses == 0 ? 0 : unanswered_ + 1);
}

Words Links::hosts() const {
  Words names;
  for (const auto& [host, id] : byHost_) {
    names.push_back(host);
  }
  return names;
}

std::string Links::addressOf(const std::string& host) const {
  const std::string& address = links_.at(byHost_.at(host)).address;
  return isLoopback(address) ? "" : address;
}

}  // namespace berth::controller
