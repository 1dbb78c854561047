#include "daemons/controller/credentials.hpp"

#include "common/error.hpp"
#include "common/sha256.hpp"
#include "common/text.hpp"
#include "daemons/wire/sockets.hpp"

namespace berth::controller {
namespace {

constexpr std::string_view kHostFacts = "host";
constexpr Time kInvitationLife = 3600;

}  // namespace

Credentials::Credentials(Records& records) : records_(records) {
  for (const auto& [name, record] : records.loadFacts(kHostFacts)) {
    Words fields = splitFields(record, ' ');
    fields.resize(4);
    hosts_[name] = {fields[0], fields[1], fields[2], static_cast<Time>(parseNumber(fields[3]).value_or(0))};
  }
}

void Credentials::save(const std::string& name) {
  const Host& host = hosts_.at(name);
  records_.saveFact(kHostFacts, name,
                    fmt::format("{} {} {} {}", host.key, host.nextKey, host.invitation, host.invitedUntil));
}

std::string Credentials::invite(const Words& hosts, Time now) {
  std::string secret = toHex(randomBytes(16));
  for (const std::string& name : hosts) {
    hosts_[name].invitation = sha256(secret);
    hosts_[name].invitedUntil = now + kInvitationLife;
    save(name);
  }
  return secret;
}

void Credentials::admit(const Hello& hello, const std::string& fingerprint, Time now) {
  const auto found = hosts_.find(hello.node);
  const Host host = found == hosts_.end() ? Host() : found->second;
  if (!hello.invitation.empty()) {
    if (host.invitation != sha256(hello.invitation) || now > host.invitedUntil) {
      throw Error(
          "the invitation is not for {0:.80}, is used up, or is over an hour old; get another with `berth invite "
          "{0:.80}`",
          hello.node);
    }
    found->second = {fingerprint};
    save(hello.node);
  } else if (!fingerprint.empty() && fingerprint == host.nextKey) {
    found->second.key = std::exchange(found->second.nextKey, "");
    save(hello.node);
  } else if (fingerprint.empty() || fingerprint != host.key) {
    throw Error("{0:.80} is not enrolled with this key; get an invitation with `berth invite {0:.80}`", hello.node);
  }
}

void Credentials::requireEnrolled(const std::string& host) const {
  if (!hosts_.contains(host)) {
    throw Error("{:.80} is not enrolled", printable(host));
  }
}

Words Credentials::enrolledHosts() const {
  Words names;
  for (const auto& [name, host] : hosts_) {
    if (!host.key.empty()) {
      names.push_back(name);
    }
  }
  return names;
}

void Credentials::revoke(const std::string& host) {
  hosts_.erase(host);
  records_.saveFact(kHostFacts, host, "");
}

// A key that has been accepted may be the only one that the host still has.
void Credentials::askToRotate(const std::string& host) {
  if (!isToRotate(host)) {
    noteNextKey(host, "?");
  }
}

bool Credentials::isToRotate(const std::string& host) const {
  return hosts_.contains(host) && !hosts_.at(host).nextKey.empty();
}

void Credentials::noteNextKey(const std::string& host, const std::string& fingerprint) {
  hosts_.at(host).nextKey = fingerprint;
  save(host);
}

}  // namespace berth::controller
