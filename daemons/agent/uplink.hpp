#pragma once

#include "daemons/wire/invitation.hpp"
#include "daemons/wire/orders.hpp"
#include "daemons/wire/tls.hpp"

namespace berth::agent {

// A host's name and key, and its controller.
struct Credential {
  std::string node;
  Invitation access;

  static bool exists(const fs::path& spool);
  static Credential load(const fs::path& spool);
  void save(const fs::path& spool) const;
};

// Trades an invitation for a credential.
void enrol(const fs::path& spool, const std::string& node, const Invitation& invitation);

// The link to the controller. It connects again whenever it has to, and rotates the key when it is asked to.
class Uplink {
 public:
  struct Handlers {
    std::function<void(const Downward&)> onMessage;  // the first of a link is a Welcome
    std::function<void()> onLost;
  };

  Uplink(fs::path spool, Handlers handlers);

  // Dropped unless the link is up.
  void send(const Upward& message);
  void setTimeout(double seconds);

  [[nodiscard]] const std::string& node() const { return credential_.node; }
  [[nodiscard]] std::string controllerAddress() const;

 private:
  void connect();
  void onMessage(const Downward& message);
  void retry(const std::string& reason);

  fs::path spool_;
  Handlers handlers_;
  Credential credential_;
  std::optional<std::pair<std::string, Identity>> identity_;  // with its key
  std::unique_ptr<Connection> connection_;
  bool isUp_ = false;
  std::string nextKey_;
  std::string lastComplaint_;
  size_t failures_ = 0;
  unsigned silences_ = 0;  // in a row, before a welcome
  double timeout_ = 0;
  loop::Timer connecting_{[this] { connect(); }};
  loop::Timer silence_{[this] {
    silences_ += isUp_ ? 0 : 1;
    connection_->close("the controller has gone silent");
  }};
};

}  // namespace berth::agent
