#include "daemons/agent/uplink.hpp"

#include <algorithm>

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/host/log.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::agent {
namespace {

constexpr const char* kCredentialFile = "credential";
constexpr double kWelcomeWait = 10;
// A controller that all of a large cluster calls at once is slow. To give up on it and call again only adds to that.
constexpr unsigned kMostDoublings = 3;
constexpr double kLongestPause = 2;

std::unique_ptr<Connection> dial(const Credential& credential, const Identity& identity, const std::string& invitation,
                                 size_t attempt, Connection::Handlers handlers) {
  const Invitation& access = credential.access;
  auto connection = std::make_unique<Connection>(
      TlsTransport::client(connectTcp(access.host, access.port, attempt), identity, access.fingerprint), kReplyLimit,
      std::move(handlers));
  connection->send(encode(Upward(Hello{kProtocol, berthVersion(), credential.node, invitation})));
  return connection;
}

}  // namespace

bool Credential::exists(const fs::path& spool) { return fs::exists(spool / kCredentialFile); }

Credential Credential::load(const fs::path& spool) {
  const fs::path file = spool / kCredentialFile;
  try {
    const Words lines = split(readFile(file), '\n');
    return {lines.at(0), Invitation::parse(lines.at(1))};
  } catch (const std::exception&) {
    throw Error("there is no sound credential in {}; run `berth invite HOST` on the controller, and `berth enrol` here",
                file.native());
  }
}

void Credential::save(const fs::path& spool) const {
  replaceFile(spool / kCredentialFile, fmt::format("{}\n{}\n", node, access.text()));
}

void enrol(const fs::path& spool, const std::string& node, const Invitation& invitation) {
  Credential credential{node, invitation};
  credential.access.secret = Identity::newKey();
  std::optional<Downward> answer;
  std::string problem;
  // Once for each address that a host is likely to have.
  for (size_t attempt = 0; attempt < 3 && !answer; ++attempt) {
    try {
      const auto onClosed = [&](const std::string& reason) { throw Error("{}", reason); };
      const auto connection = dial(credential, Identity(credential.access.secret), invitation.secret, attempt,
                                   {[&](std::string_view bytes) { answer = decode<Downward>(bytes); }, onClosed});
      loop::Timer deadline([&] { connection->close("it does not answer"); });
      deadline.set(kWelcomeWait);
      loop::run();
    } catch (const Error& error) {
      problem = error.what();
    }
  }
  if (!answer) {
    throw Error("cannot reach the controller at {} port {}: {}", invitation.host, invitation.port, problem);
  }
  if (const auto* refusal = std::get_if<Refusal>(&*answer)) {
    throw Error("{}", refusal->message);
  }
  credential.save(spool);
}

Uplink::Uplink(fs::path spool, Handlers handlers)
    : spool_(std::move(spool)), handlers_(std::move(handlers)), credential_(Credential::load(spool_)) {
  connecting_.set(0);
}

void Uplink::connect() {
  try {
    // The host may have been enrolled again.
    credential_ = Credential::load(spool_);
    if (!identity_ || identity_->first != credential_.access.secret) {
      identity_.emplace(credential_.access.secret, Identity(credential_.access.secret));
    }
    connection_ = dial(credential_, identity_->second, "", failures_,
                       {[this](std::string_view bytes) { onMessage(decode<Downward>(bytes)); },
                        [this](const std::string& reason) { retry(reason); }});
    silence_.set(kWelcomeWait * (1U << std::min(silences_, kMostDoublings)));
  } catch (const Error& error) {
    retry(error.what());
  }
}

void Uplink::onMessage(const Downward& message) {
  if (const auto* refusal = std::get_if<Refusal>(&message)) {
    throw Error("{}", refusal->message);
  }
  if (!std::exchange(isUp_, true)) {
    log::info("connected to the controller");
    failures_ = silences_ = 0;
    lastComplaint_.clear();
  }
  if (const auto* key = std::get_if<NextKey>(&message); key == nullptr) {
    handlers_.onMessage(message);
  } else if (key->fingerprint.empty()) {
    nextKey_ = nextKey_.empty() ? Identity::newKey() : nextKey_;
    send(NextKey{Identity(nextKey_).fingerprint()});
  } else if (!nextKey_.empty()) {
    credential_.access.secret = std::exchange(nextKey_, "");
    credential_.save(spool_);
    throw Error("this host has a new key");
  }
  silence_.set(timeout_);
}

// The pauses grow, and vary so that a cluster's agents do not all come back at once.
void Uplink::retry(const std::string& reason) {
  connection_.reset();
  silence_.cancel();
  if (std::exchange(lastComplaint_, reason) != reason) {
    log::warning("no link to the controller at {} port {}: {}", credential_.access.host, credential_.access.port,
                 reason);
  }
  const double chance = static_cast<unsigned char>(randomBytes(1)[0]) / 256.0;
  connecting_.set(std::min(0.01 * static_cast<double>(++failures_), kLongestPause) * (0.5 + chance));
  if (std::exchange(isUp_, false)) {
    handlers_.onLost();
  }
}

void Uplink::send(const Upward& message) {
  if (isUp_) {
    connection_->send(encode(message));
  }
}

void Uplink::setTimeout(double seconds) { timeout_ = seconds; }

std::string Uplink::controllerAddress() const { return peerAddressOf(connection_->transport().descriptor()); }

}  // namespace berth::agent
