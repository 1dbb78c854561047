#pragma once

#include <list>

#include "daemons/wire/invitation.hpp"
#include "daemons/wire/orders.hpp"
#include "daemons/wire/tls.hpp"

namespace berth {

// A host's name and key, and its controllers.
struct Credential {
  std::string node;
  Invitation access;
  uint64_t epoch = 0;  // the highest that it has met
};

// Connects to one of the credential's controllers, and says hello.
std::unique_ptr<Connection> dial(const Credential& credential, const Identity& identity, const std::string& host,
                                 const std::string& invitation, size_t attempt, Connection::Handlers handlers);

// The link to the active controller. Whenever it has none, it calls all of them at once, and keeps the first that
// answers with an epoch no lower than the last. It rotates the key when it is asked to.
class Uplink {
 public:
  struct Handlers {
    std::function<void(const Downward&)> onMessage;  // the first of a link is a Welcome
    std::function<void()> onLost;
    std::function<Credential()> load;
    std::function<void(const Credential&)> save;
  };

  explicit Uplink(Handlers handlers);

  // Dropped unless the link is up.
  void send(const Upward& message);

  [[nodiscard]] const std::string& node() const { return credential_.node; }
  [[nodiscard]] const std::string& clusterKey() const { return credential_.access.fingerprint; }
  [[nodiscard]] std::string controllerAddress() const;

 private:
  // The way to one controller.
  struct Line {
    Line(Uplink& uplink, std::string name);

    std::string host;
    std::unique_ptr<Connection> connection;
    std::string lastComplaint;
    size_t failures = 0;
    unsigned silences = 0;  // in a row, before a welcome
    loop::Timer connecting;
    loop::Timer silence;
  };

  void reload();
  void callAll();
  void connect(Line& line);
  void onMessage(Line& line, const Downward& message);
  void onWelcome(Line& line, const Welcome& welcome);
  void retry(Line& line, const std::string& reason);

  Handlers handlers_;
  Credential credential_;
  std::optional<std::pair<std::string, Identity>> identity_;  // with its key
  std::list<Line> lines_;
  Line* up_ = nullptr;
  std::string nextKey_;
  double timeout_ = 0;
  loop::Timer calling_{[this] { callAll(); }};
};

}  // namespace berth
