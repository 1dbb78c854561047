#pragma once

#include "daemons/agent/hardware.hpp"
#include "daemons/agent/keeper_pool.hpp"

namespace berth::agent {

// The keepers of the host, and those of each of its NUMA nodes that has been given a job as a vnode. Each order says
// which it is for, so the agent need not know whether the controller has split the host.
class Lanes {
 public:
  // Finds the keepers that an earlier agent left. The hardware outlives it.
  Lanes(fs::path folder, const HostHardware& host, KeeperSetup place, std::function<void(const Holding&)> report);

  // The setup is the whole host's.
  void setUp(KeeperSetup setup);
  void onOrder(const Order& order) { laneOf(order.segment).roster.onOrder(order); }
  [[nodiscard]] std::vector<Holding> holdings() const;

 private:
  using Key = std::optional<uint32_t>;

  struct Lane {
    Lane(Lanes& lanes, Key segment);

    KeeperPool pool;
    Roster roster;
  };

  [[nodiscard]] fs::path folderOf(Key segment) const;
  [[nodiscard]] KeeperSetup setupOf(Key segment) const;
  Lane& laneOf(Key segment);
  void onKeeperGone(Key segment, KeeperId keeper, bool wasIdle);

  fs::path folder_;
  const HostHardware& host_;
  KeeperSetup setup_;  // until it is set up, only what it takes to clear a job away
  bool isSetUp_ = false;
  std::function<void(const Holding&)> report_;
  std::map<Key, Lane> lanes_;
};

}  // namespace berth::agent
