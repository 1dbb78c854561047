#include "daemons/wire/uplink.hpp"

#include <algorithm>

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "daemons/host/log.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth {
namespace {

constexpr double kWelcomeWait = 10;
// A controller that all of a large cluster calls at once is slow. To give up on it and call again only adds to that.
constexpr unsigned kMostDoublings = 3;
constexpr double kLongestPause = 2;

// The pauses grow, and vary so that a cluster's agents do not all come back at once.
double pauseAfter(size_t failures) {
  const double chance = static_cast<unsigned char>(randomBytes(1)[0]) / 256.0;
  return std::min(0.01 * static_cast<double>(failures), kLongestPause) * (0.5 + chance);
}

}  // namespace

std::unique_ptr<Connection> dial(const Credential& credential, const Identity& identity, const std::string& host,
                                 const std::string& invitation, size_t attempt, Connection::Handlers handlers) {
  const Invitation& access = credential.access;
  auto connection = std::make_unique<Connection>(
      TlsTransport::client(connectTcp(host, access.port, attempt), identity, access.fingerprint), kReplyLimit,
      std::move(handlers));
  connection->send(encode(Upward(Hello{kProtocol, berthVersion(), credential.node, invitation})));
  return connection;
}

Uplink::Line::Line(Uplink& uplink, std::string name)
    : host(std::move(name)), connecting([this, &uplink] { uplink.connect(*this); }), silence([this, &uplink] {
        silences += uplink.up_ == this ? 0 : 1;
        connection->close("it has gone silent");
      }) {}

Uplink::Uplink(Handlers handlers) : handlers_(std::move(handlers)), credential_(handlers_.load()) { calling_.set(0); }

// The host may have been enrolled again.
void Uplink::reload() {
  Credential loaded = handlers_.load();
  if (loaded.access.secret != credential_.access.secret) {
    credential_ = std::move(loaded);
    calling_.set(0);
  }
  if (!identity_ || identity_->first != credential_.access.secret) {
    identity_.emplace(credential_.access.secret, Identity(credential_.access.secret));
  }
}

void Uplink::callAll() {
  if (up_ == nullptr) {
    lines_.clear();
    for (const std::string& host : credential_.access.hosts) {
      lines_.emplace_back(*this, host).connecting.set(0);
    }
  }
}

void Uplink::connect(Line& line) {
  try {
    reload();
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): reload() has set it
    line.connection = dial(credential_, identity_->second, line.host, "", line.failures,
                           {[this, &line](std::string_view bytes) { onMessage(line, decode<Downward>(bytes)); },
                            [this, &line](const std::string& reason) { retry(line, reason); }});
    line.silence.set(kWelcomeWait * (1U << std::min(line.silences, kMostDoublings)));
  } catch (const Error& error) {
    retry(line, error.what());
  }
}

void Uplink::onWelcome(Line& line, const Welcome& welcome) {
  if (welcome.epoch < credential_.epoch) {
    throw Error("it has epoch {}, and this host has met {}; if no other controller has taken over, enrol again",
                welcome.epoch, credential_.epoch);
  }
  if (std::exchange(up_, &line) == nullptr) {
    log::info("connected to the controller at {}, with epoch {}", line.host, welcome.epoch);
    lines_.remove_if([&](const Line& other) { return &other != &line; });
  }
  timeout_ = static_cast<double>(welcome.silenceLimit);
  const Words hosts = welcome.controllers.empty() ? credential_.access.hosts : welcome.controllers;
  if (welcome.epoch != credential_.epoch || hosts != credential_.access.hosts) {
    credential_.epoch = welcome.epoch;
    credential_.access.hosts = hosts;
    try {
      handlers_.save(credential_);
    } catch (const Error& error) {
      log::warning("{}", error.what());
    }
  }
}

void Uplink::onMessage(Line& line, const Downward& message) {
  if (const auto* refusal = std::get_if<Refusal>(&message)) {
    throw Error("{}", refusal->message);
  }
  if (const auto* welcome = std::get_if<Welcome>(&message)) {
    onWelcome(line, *welcome);
  } else if (up_ == nullptr) {  // a heartbeat can overtake the welcome, which waits for a commit
    return;
  }
  if (const auto* key = std::get_if<NextKey>(&message); key == nullptr) {
    handlers_.onMessage(message);
  } else if (key->fingerprint.empty()) {
    nextKey_ = nextKey_.empty() ? Identity::newKey() : nextKey_;
    send(NextKey{Identity(nextKey_).fingerprint()});
  } else if (!nextKey_.empty()) {
    credential_.access.secret = std::exchange(nextKey_, "");
    handlers_.save(credential_);
    throw Error("this host has a new key");
  }
  line.silence.set(timeout_);
}

void Uplink::retry(Line& line, const std::string& reason) {
  line.connection.reset();
  line.silence.cancel();
  ++line.failures;
  // A standby always refuses.
  const bool haveAllFailed = std::ranges::all_of(lines_, [](const Line& each) { return each.failures > 0; });
  if (haveAllFailed && std::exchange(line.lastComplaint, reason) != reason) {
    log::warning("no link to the controller at {} port {}: {}", line.host, credential_.access.port, reason);
  }
  if (std::exchange(up_, nullptr) == nullptr) {
    line.connecting.set(pauseAfter(line.failures));
  } else {
    calling_.set(pauseAfter(1));
    handlers_.onLost();
  }
}

void Uplink::send(const Upward& message) {
  if (up_ != nullptr) {
    up_->connection->send(encode(message));
  }
}

std::string Uplink::controllerAddress() const { return peerAddressOf(up_->connection->transport().descriptor()); }

}  // namespace berth
