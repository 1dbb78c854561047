#pragma once

#include "daemons/controller/station.hpp"
#include "daemons/store/postgres.hpp"
#include "daemons/wire/relay.hpp"

namespace berth::controller {

// A controller that waits for the database's lock. Meanwhile it passes its host's commands on to the active one, and
// can be patched like an agent. It ends the event loop when it has the lock, or is told to stop.
class Standby final : public Duty {
 public:
  Standby(const Station& station, Settings settings);

  // The session that has the lock; null if it was stopped.
  std::unique_ptr<Sql> takeDatabase() { return hasLock_ ? std::move(database_) : nullptr; }

  void stop() override { loop::stop(); }
  void rereadConfig() override {}  // it does so when it takes over
  Standing standing(bool withMetrics) override;

 private:
  void tryToLead();
  void followLeader(const std::string& key);
  void onDownward(const Downward& message);

  const Station& station_;
  Settings settings_;
  std::unique_ptr<Postgres> database_;
  bool hasLock_ = false;
  std::string trouble_ = "it has not reached its database yet";
  std::optional<Uplink> uplink_;
  std::optional<Relay> relay_;
  loop::Timer trying_{[this] { tryToLead(); }};
};

}  // namespace berth::controller
