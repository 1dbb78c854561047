#pragma once

#include <map>

#include "daemons/wire/orders.hpp"
#include "daemons/wire/tls.hpp"

namespace berth::controller {

// The agents' connections. A host has at most one, and is heard only once it has been admitted.
class Links {
 public:
  struct Handlers {
    // Throws to refuse.
    std::function<void(const Hello&, const std::string& fingerprint)> admit;
    std::function<void(const std::string& host, const Hello&)> onAdmitted;
    std::function<void(const std::string& host, const Upward&)> onMessage;
    std::function<void(const std::string& host, double lastHeard)> onLost;
    std::function<void()> onHeld;
    std::function<uint64_t()> epoch;
  };

  Links(File listener, const Identity& identity, Handlers handlers);

  // Held back until release(), which follows the commit.
  void send(const std::string& host, const Downward& message);
  void release();

  void drop(const std::string& host, const std::string& reason);
  // Without onLost, and with nothing more sent.
  void dropAll();

  void setTimeout(double seconds);
  // Tells every host that this controller is still there. Returns how many beats in a row no agent on another host has
  // answered.
  unsigned beat();
  [[nodiscard]] Words hosts() const;
  [[nodiscard]] bool has(const std::string& host) const { return byHost_.contains(host); }
  // Empty for the controller's own host.
  [[nodiscard]] std::string addressOf(const std::string& host) const;
  // By which other hosts reach it. Empty until one has.
  [[nodiscard]] const std::string& ownAddress() const { return ownAddress_; }

 private:
  struct Link {
    std::unique_ptr<Connection> connection;
    std::string address;
    std::string host;  // while it is the host's link
    bool hasGreeted = false;
    bool isWitness = false;  // an agent on another host
    double lastHeard = 0;
  };

  void accept(File socket);
  void greet(uint64_t id, const Hello& hello);
  void disown(Link& link, const std::string& reason);
  void checkPulses();

  const Identity& identity_;
  Handlers handlers_;
  std::string ownAddress_;
  uint64_t lastId_ = 0;
  std::map<uint64_t, Link> links_;
  std::map<uint64_t, double> strangers_;  // by when they have to have greeted
  std::map<std::string, uint64_t> byHost_;
  std::vector<std::pair<uint64_t, std::string>> held_;  // an empty message closes the link
  unsigned unanswered_ = 0;
  double timeout_ = 0;
  double lastPulse_ = 0;
  double lastComplaint_ = 0;
  loop::Timer pulse_{[this] { checkPulses(); }};
  Listener listener_;
};

}  // namespace berth::controller
