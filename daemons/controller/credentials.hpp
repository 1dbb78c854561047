#pragma once

#include "daemons/store/records.hpp"
#include "daemons/wire/orders.hpp"

namespace berth::controller {

// Which key each host has, and which hosts are invited to bring one.
class Credentials {
 public:
  explicit Credentials(Records& records);

  // Returns the secret with which each of the hosts can enrol once, within the hour.
  std::string invite(const Words& hosts, Time now);
  // Throws unless the key is the host's, or comes with its invitation.
  void admit(const Hello& hello, const std::string& fingerprint, Time now);
  void revoke(const std::string& host);

  // The old key stays good until the host has used the new one.
  void askToRotate(const std::string& host);
  [[nodiscard]] bool isToRotate(const std::string& host) const;
  void noteNextKey(const std::string& host, const std::string& fingerprint);

  void requireEnrolled(const std::string& host) const;
  [[nodiscard]] Words enrolledHosts() const;

 private:
  struct Host {
    std::string key;
    std::string nextKey;  // "?" until the host has offered one
    std::string invitation;
    Time invitedUntil = 0;
  };

  void save(const std::string& name);

  Records& records_;
  std::map<std::string, Host> hosts_;
};

}  // namespace berth::controller
