#pragma once

#include <map>

#include "daemons/wire/orders.hpp"

namespace berth::agent {

using KeeperId = uint64_t;

// What the roster needs of the node. Each keeper has a record that outlasts the agent, naming the last attempt it was
// given.
class Keepers {
 public:
  Keepers() = default;
  Keepers(const Keepers&) = delete;
  Keepers& operator=(const Keepers&) = delete;
  virtual ~Keepers() = default;

  // Finds or starts an idle keeper, and writes its record. Throws if it cannot.
  virtual KeeperId assign(const Attempt& attempt) = 0;
  virtual void record(KeeperId keeper, const Attempt& attempt) = 0;
  virtual void send(KeeperId keeper, const Order& order) = 0;
  // It has no attempt now. Unless it can be used again, its record goes.
  virtual void dismiss(KeeperId keeper, bool isReusable) = 0;
};

// The agent's core: which keeper has which attempt, and what each last said. It does no I/O.
class Roster {
 public:
  Roster(Keepers& keepers, std::function<void(const Holding&)> report)
      : keepers_(keepers), report_(std::move(report)) {}

  // For each record that an earlier agent left. The attempt counts as held until its keeper says otherwise.
  void adopt(KeeperId keeper, const Attempt& attempt);
  [[nodiscard]] std::vector<Holding> holdings() const;

  void onOrder(const Order& order);
  void onHolding(KeeperId keeper, const Holding& holding);
  // Returns the attempt if its processes may now be without a keeper.
  std::optional<Attempt> onKeeperGone(KeeperId keeper, bool wasIdle);

 private:
  struct Entry {
    std::optional<KeeperId> keeper;
    Holding holding;
    bool isAdopted = false;
  };

  void launch(const Order& order);
  void disown(KeeperId keeper);

  Keepers& keepers_;
  std::function<void(const Holding&)> report_;
  std::map<Attempt, Entry> entries_;
  std::map<KeeperId, Attempt> byKeeper_;
};

}  // namespace berth::agent
