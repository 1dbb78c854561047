#pragma once

#include <functional>

#include "daemons/model/node.hpp"
#include "daemons/scheduler/placement/amount.hpp"

namespace berth::sched {

// A node that may be chosen.
struct Offer {
  HostId host = 0;
  const Hardware* hardware = nullptr;
  const Resources* total = nullptr;
  Amount room;
  const IndexSet* usedCpus = nullptr;  // unknown for a time to come
};

// So many tasks, and so many of those GPUs that a shape counts over all nodes.
struct Load {
  uint64_t tasks = 0;
  uint64_t gpus = 0;
  bool operator==(const Load&) const = default;
};

struct Choice {
  HostId host = 0;
  Load load;
  Amount amount;
};

// In the order of their hosts.
using Choices = std::vector<Choice>;

// Where offers come from. Nodes are looked at only until there are enough.
class Supply {
 public:
  // Returns whether it wants more.
  using Taker = std::function<bool(Offer)>;

  Supply() = default;
  Supply(const Supply&) = delete;
  Supply& operator=(const Supply&) = delete;
  virtual ~Supply() = default;

  // In the preferred order, or else with the emptiest first. It may leave out nodes with no room for `least`, which the
  // taker may raise.
  virtual void offerEach(const Load& least, bool emptiestFirst, const Taker& take) = 0;
  virtual std::optional<Offer> offerOf(HostId host) = 0;
};

class ListedSupply : public Supply {
 public:
  explicit ListedSupply(std::vector<Offer> offers) : offers_(std::move(offers)) {}

  void offerEach(const Load& least, bool emptiestFirst, const Taker& take) override;
  std::optional<Offer> offerOf(HostId host) override;

 private:
  std::vector<Offer> offers_;
  std::vector<Offer> byHost_;  // made when first needed
};

// A job fills each node before the next. A step deals its tasks out evenly.
enum class Spread : uint8_t { kJob, kStep };

// Fits one shape to nodes. The supply has applied the shape's constraint.
class Placer {
 public:
  // Gives a name's host, or one that no supply has.
  Placer(Shape shape, Spread spread, const std::function<HostId(const std::string&)>& hostNamed);

  // On as few nodes as will do. If the shape has a range of nodes and `isGreedy`, on as many as there are.
  [[nodiscard]] std::optional<Choices> choose(Supply& supply, bool isGreedy) const;
  // For the same shape, on just those nodes.
  [[nodiscard]] Placer pinnedTo(const Choices& choices) const;
  // The very CPUs and devices. `free` comes from freePartOf().
  [[nodiscard]] Resources claim(const Choice& choice, const Hardware& hardware, const Resources& free) const;

  [[nodiscard]] std::optional<Amount> amountFor(const Offer& offer, const Load& load) const;
  // The most that the node can take. Each need grows with the tasks or with the GPUs, so it can take both at once.
  [[nodiscard]] std::optional<Load> capacity(const Offer& offer) const;
  // No choice has less on a node, if there are so many nodes and none can take more than `largest`.
  [[nodiscard]] Load leastUseful(const Load& largest, uint64_t nodes) const;

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Load& least() const { return least_; }
  [[nodiscard]] uint64_t fewestNodes() const { return fewest_; }
  [[nodiscard]] uint64_t mostNodes(bool isGreedy) const;
  [[nodiscard]] const std::vector<HostId>& required() const { return required_; }
  [[nodiscard]] bool covers(const Load& load) const { return load.tasks >= shape_.tasks && load.gpus >= shape_.gpus; }
  // Whether it matters which CPUs are free.
  [[nodiscard]] bool needsTopology() const { return shape_.usesWholeCores || shape_.tasksPerSocket > 0; }

 private:
  struct Room {
    Offer offer;
    Load most;
  };

  [[nodiscard]] std::vector<Room> gatherEvenly(Supply& supply) const;
  [[nodiscard]] std::vector<Room> gatherAnyhow(Supply& supply, bool isGreedy) const;
  [[nodiscard]] Choices deal(std::vector<Room> rooms) const;
  void dealOut(uint64_t total, uint64_t Load::* part, const std::vector<Room>& rooms, Choices& choices) const;
  [[nodiscard]] bool takeGres(const Offer& offer, const Load& load, Amount& taken) const;
  [[nodiscard]] bool fitsTopology(const Offer& offer, const Load& load, uint64_t cpus) const;
  [[nodiscard]] uint64_t threadsForEachCpu(const Hardware& hardware) const;

  Shape shape_;
  Spread spread_;
  std::vector<HostId> required_;  // both sorted
  std::vector<HostId> excluded_;
  Load least_;  // on any node that is chosen
  uint64_t fewest_ = 0;
  uint64_t most_ = 0;
};

// It keeps every kind of generic resource in its place, even if none of it is free.
Resources freePartOf(const Resources& total, const Resources& used);

}  // namespace berth::sched
