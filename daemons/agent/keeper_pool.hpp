#pragma once

#include "daemons/agent/roster.hpp"
#include "daemons/agent/step/keeper_record.hpp"
#include "daemons/wire/connection.hpp"

namespace berth::agent {

// The node's berth-step processes. Each listens on a socket in the spool, beside its record, so that the next agent
// finds it. Starting one costs more than a short job does, so each keeps one attempt after another.
class KeeperPool : public Keepers {
 public:
  struct Handlers {
    std::function<void(KeeperId, const Holding&)> onHolding;
    std::function<void(KeeperId, bool wasIdle)> onGone;
  };

  KeeperPool(fs::path folder, Handlers handlers);

  // Connects to the keepers that an earlier agent left, and returns what their records say.
  std::map<KeeperId, Attempt> recover();
  void setUp(const KeeperSetup& setup);
  [[nodiscard]] Session sessionOf(KeeperId keeper) const;

  KeeperId assign(const Attempt& attempt) override;
  void record(KeeperId keeper, const Attempt& attempt) override;
  void send(KeeperId keeper, const Order& order) override;
  void dismiss(KeeperId keeper, bool isReusable) override;

 private:
  struct Keeper {
    File record;
    std::unique_ptr<Connection> connection;
    bool isDismissed = false;
  };

  [[nodiscard]] fs::path fileOf(KeeperId keeper, const char* kind) const;
  void attach(KeeperId id, std::optional<File> socket);
  void onClosed(KeeperId id);
  KeeperId spawn();
  void trim();

  fs::path folder_;
  Handlers handlers_;
  fs::path programPath_;
  File program_;  // held, so that a patch to a shared tree reaches this node's jobs only when the agent restarts
  std::string setup_;
  KeeperId lastId_ = 0;
  std::map<KeeperId, Keeper> keepers_;
  std::vector<KeeperId> idle_;
  size_t fewestIdle_ = 0;  // since the last trim
  loop::Timer trimming_{[this] { trim(); }};
};

}  // namespace berth::agent
