#include "daemons/scheduler/placement/placer.hpp"

#include <utility>

#include "daemons/model/host_list.hpp"
#include "daemons/scheduler/bisect.hpp"
#include "daemons/scheduler/placement/topology.hpp"

namespace berth::sched {
namespace {

std::vector<HostId> hostsIn(const std::string& list, const std::function<HostId(const std::string&)>& hostNamed) {
  std::vector<HostId> hosts;
  std::ranges::transform(expandHosts(list), std::back_inserter(hosts), hostNamed);
  std::ranges::sort(hosts);
  hosts.erase(std::ranges::unique(hosts).begin(), hosts.end());
  return hosts;
}

}  // namespace

void ListedSupply::offerEach(const Load&, bool emptiestFirst, const Taker& take) {
  if (emptiestFirst) {
    std::ranges::stable_sort(offers_, std::greater(), [](const Offer& offer) { return offer.room.cpus; });
  }
  std::ignore = std::ranges::all_of(offers_, std::cref(take));
}

std::optional<Offer> ListedSupply::offerOf(HostId host) {
  if (byHost_.empty()) {
    byHost_ = offers_;
    std::ranges::sort(byHost_, {}, &Offer::host);
  }
  const auto found = std::ranges::lower_bound(byHost_, host, {}, &Offer::host);
  return found != byHost_.end() && found->host == host ? std::optional(*found) : std::nullopt;
}

Placer::Placer(Shape shape, Spread spread, const std::function<HostId(const std::string&)>& hostNamed)
    : shape_(std::move(shape)),
      spread_(spread),
      required_(hostsIn(shape_.requiredNodes, hostNamed)),
      excluded_(hostsIn(shape_.excludedNodes, hostNamed)),
      least_{shape_.tasks == 0 ? std::max<uint64_t>(shape_.tasksPerNode, 1) : 1, std::min<uint64_t>(shape_.gpus, 1)},
      fewest_(std::max<uint64_t>(shape_.fewestNodes(), required_.size())),
      most_(shape_.maxNodes == 0 ? kHostLimit : shape_.maxNodes) {
  std::erase(excluded_, kNoHost);
  most_ = std::min({most_, shape_.tasks == 0 ? most_ : shape_.tasks, shape_.gpus == 0 ? most_ : shape_.gpus});
  most_ = shape_.maxNodes == 0 && shape_.tasksPerNode > 0 && shape_.tasks > 0 ? std::min(most_, fewest_) : most_;
}

Placer Placer::pinnedTo(const Choices& choices) const {
  Placer pinned = *this;
  pinned.required_.resize(pinned.fewest_ = pinned.most_ = choices.size());
  std::ranges::transform(choices, pinned.required_.begin(), &Choice::host);
  return pinned;
}

uint64_t Placer::mostNodes(bool isGreedy) const { return isGreedy || !covers({}) ? most_ : std::min(most_, fewest_); }

uint64_t Placer::threadsForEachCpu(const Hardware& hardware) const {
  return shape_.usesWholeCores ? std::max<uint64_t>(hardware.threadsPerCore, 1) : 1;
}

bool Placer::takeGres(const Offer& offer, const Load& load, Amount& taken) const {
  const std::vector<Units>& kinds = offer.total->gres;
  taken.gres.resize(kinds.size());
  const auto take = [&](const Gres& wanted) {
    auto missing = static_cast<int64_t>(wanted.count);
    for (size_t i = 0; i < kinds.size(); ++i) {
      const int64_t count =
          kinds[i].answer(wanted) ? std::clamp<int64_t>(offer.room.gresAt(i) - taken.gres[i], 0, missing) : 0;
      taken.gres[i] += count;
      missing -= count;
    }
    return missing == 0;
  };
  return std::ranges::all_of(shape_.gres, take) &&
         take({std::string(kGpu), shape_.gpuType, std::max(load.gpus, load.tasks * shape_.gpusPerTask)});
}

// Of a time to come, only a node that is wholly free is sure to do.
bool Placer::fitsTopology(const Offer& offer, const Load& load, uint64_t cpus) const {
  if (offer.usedCpus == nullptr && std::cmp_less(offer.room.cpus, offer.total->cpus.size())) {
    return false;
  }
  IndexSet free = offer.usedCpus == nullptr ? offer.total->cpus : offer.total->cpus - *offer.usedCpus;
  free = shape_.usesWholeCores ? wholeCores(free, *offer.hardware) : free;
  const uint64_t size = std::max<uint64_t>(shape_.cpusPerTask, 1) * threadsForEachCpu(*offer.hardware);
  return free.size() >= cpus &&
         (shape_.tasksPerSocket == 0 ||
          tasksInSockets(free, *offer.hardware, size, shape_.tasksPerSocket) >= (shape_.overcommits ? 1 : load.tasks));
}

std::optional<Amount> Placer::amountFor(const Offer& offer, const Load& load) const {
  const Amount& room = offer.room;
  const Hardware& hardware = *offer.hardware;
  Amount taken;
  if (room.cpus <= 0 || (shape_.isExclusive && std::cmp_less(room.cpus, offer.total->cpus.size())) ||
      hardware.sockets < shape_.minSockets || hardware.coresPerSocket < shape_.minCoresPerSocket ||
      (shape_.asksForGres() && !takeGres(offer, load, taken))) {
    return std::nullopt;
  }
  const auto gpus = static_cast<uint64_t>(taken.gpus(*offer.total));
  const uint64_t cpus = std::max({(shape_.overcommits ? 1 : load.tasks) * std::max<uint64_t>(shape_.cpusPerTask, 1),
                                  gpus * shape_.cpusPerGpu, shape_.minCpus});
  if (cpus > static_cast<uint64_t>(room.cpus) / threadsForEachCpu(hardware) ||
      (needsTopology() && !fitsTopology(offer, load, cpus * threadsForEachCpu(hardware)))) {
    return std::nullopt;
  }
  taken.cpus = shape_.isExclusive ? room.cpus : static_cast<int64_t>(cpus * threadsForEachCpu(hardware));
  taken.memory = static_cast<int64_t>(
      shape_.memoryPerNode == 0U
          ? offer.total->memory
          : std::max({shape_.memoryPerNode.value_or(0), cpus * shape_.memoryPerCpu, gpus * shape_.memoryPerGpu}));
  if (taken.memory > room.memory) {
    return std::nullopt;
  }
  if (shape_.isExclusive && spread_ == Spread::kJob) {
    taken.gres = room.gres;
    std::ranges::for_each(taken.gres, [](int64_t& count) { count = std::max<int64_t>(count, 0); });
    taken.memory = std::clamp(taken.cpus * static_cast<int64_t>(shape_.memoryPerCpu), taken.memory, room.memory);
  }
  return taken;
}

std::optional<Load> Placer::capacity(const Offer& offer) const {
  if (std::ranges::binary_search(excluded_, offer.host) || !amountFor(offer, least_)) {
    return std::nullopt;
  }
  uint64_t tasks = shape_.tasksPerNode > 0 ? shape_.tasksPerNode : shape_.tasks;
  tasks = shape_.overcommits ? tasks : std::min(tasks, static_cast<uint64_t>(offer.room.cpus));
  return Load{
      highest(least_.tasks, tasks, [&](uint64_t count) { return amountFor(offer, {count, least_.gpus}).has_value(); }),
      highest(least_.gpus, shape_.gpus,
              [&](uint64_t count) { return amountFor(offer, {least_.tasks, count}).has_value(); })};
}

Load Placer::leastUseful(const Load& largest, uint64_t nodes) const {
  const uint64_t others = std::max<uint64_t>(std::min(nodes, mostNodes(false)), 1) - 1;
  const auto rest = [&](uint64_t total, uint64_t each) { return total - std::min(total, others * each); };
  return {std::max(least_.tasks, rest(shape_.tasks, largest.tasks)),
          std::max(least_.gpus, rest(shape_.gpus, largest.gpus))};
}

// The fewest nodes, each with room for an even part. Empty if there are too few.
std::vector<Placer::Room> Placer::gatherEvenly(Supply& supply) const {
  const Load even{std::max(least_.tasks, (shape_.tasks + fewest_ - 1) / fewest_),
                  (shape_.gpus + fewest_ - 1) / fewest_};
  std::vector<Room> rooms;
  supply.offerEach(even, false, [&](Offer offer) {
    if (!std::ranges::binary_search(excluded_, offer.host) && amountFor(offer, even)) {
      rooms.push_back({std::move(offer), even});
    }
    return rooms.size() < fewest_;
  });
  rooms.resize(rooms.size() < fewest_ ? 0 : fewest_);
  for (Room& room : rooms) {
    room.most = fewest_ == 1 || even == least_ ? even : capacity(room.offer).value_or(even);
  }
  return rooms;
}

std::vector<Placer::Room> Placer::gatherAnyhow(Supply& supply, bool isGreedy) const {
  std::vector<Room> rooms;
  Load sum;
  const auto add = [&](const Offer& offer) {
    const std::optional<Load> most = capacity(offer);
    if (most) {
      rooms.push_back({offer, *most});
      sum = {sum.tasks + most->tasks, sum.gpus + most->gpus};
    }
    return most.has_value();
  };
  for (const HostId host : required_) {
    if (const std::optional<Offer> offer = supply.offerOf(host); !offer || !add(*offer)) {
      return {};
    }
  }
  // The others are a heap with the weakest on top, which makes way once there are too many.
  const auto others = [&] { return rooms.begin() + static_cast<ptrdiff_t>(required_.size()); };
  const auto isStronger = [](const Room& a, const Room& b) {
    return std::pair(a.most.gpus, a.most.tasks) > std::pair(b.most.gpus, b.most.tasks);
  };
  const auto isDone = [&] { return covers(sum) && rooms.size() >= (isGreedy ? most_ : fewest_); };
  Load least = least_;
  if (!isDone() && required_.size() < most_) {
    supply.offerEach(least, !covers(sum), [&](const Offer& offer) {
      if (std::ranges::binary_search(required_, offer.host) || !add(offer)) {
        return true;
      }
      std::push_heap(others(), rooms.end(), isStronger);
      if (rooms.size() > most_) {
        std::pop_heap(others(), rooms.end(), isStronger);
        sum = {sum.tasks - rooms.back().most.tasks, sum.gpus - rooms.back().most.gpus};
        rooms.pop_back();
      }
      least.tasks = rooms.size() == most_ && shape_.gpus == 0 ? others()->most.tasks + 1 : least.tasks;
      return !isDone();
    });
  }
  return covers(sum) && rooms.size() >= fewest_ ? rooms : std::vector<Room>();
}

std::optional<Choices> Placer::choose(Supply& supply, bool isGreedy) const {
  if (fewest_ > most_) {
    return std::nullopt;
  }
  isGreedy = isGreedy && shape_.maxNodes > shape_.minNodes && shape_.minNodes > 0;
  const bool isPlain = required_.empty() && !isGreedy;
  std::vector<Room> rooms = isPlain ? gatherEvenly(supply) : std::vector<Room>();
  const bool mayBeUneven = mostNodes(false) > fewest_ || (fewest_ > 1 && !covers({fewest_, fewest_}));
  if (rooms.empty() && (!isPlain || mayBeUneven)) {
    rooms = gatherAnyhow(supply, isGreedy);
  }
  return rooms.empty() ? std::nullopt : std::optional(deal(std::move(rooms)));
}

void Placer::dealOut(uint64_t total, uint64_t Load::* part, const std::vector<Room>& rooms, Choices& choices) const {
  const auto sumAt = [&](uint64_t level) {
    uint64_t sum = 0;
    for (const Room& room : rooms) {
      sum += std::min(level, room.most.*part);
    }
    return sum;
  };
  const bool isEven = spread_ == Spread::kStep;
  const uint64_t level =
      isEven ? highest(least_.*part, total, [&](uint64_t each) { return sumAt(each) <= total; }) : least_.*part;
  uint64_t left = total - std::min(total, sumAt(level));
  for (size_t i = 0; i < rooms.size(); ++i) {
    const uint64_t base = std::min(level, rooms[i].most.*part);
    const uint64_t extra = std::min({left, rooms[i].most.*part - base, isEven ? 1 : left});
    choices[i].load.*part = base + extra;
    left -= extra;
  }
}

Choices Placer::deal(std::vector<Room> rooms) const {
  std::ranges::sort(rooms, {}, [](const Room& room) { return room.offer.host; });
  Choices choices(rooms.size());
  dealOut(shape_.tasks, &Load::tasks, rooms, choices);
  dealOut(shape_.gpus, &Load::gpus, rooms, choices);
  for (size_t i = 0; i < rooms.size(); ++i) {
    choices[i].host = rooms[i].offer.host;
    choices[i].amount = amountFor(rooms[i].offer, choices[i].load).value_or(Amount());
  }
  return choices;
}

Resources Placer::claim(const Choice& choice, const Hardware& hardware, const Resources& free) const {
  Resources taken{.memory = static_cast<Megabytes>(choice.amount.memory)};
  const auto count = static_cast<uint64_t>(choice.amount.cpus);
  if (!needsTopology() || shape_.isExclusive) {
    taken.cpus = pickCompactly(free.cpus, hardware, count);
  } else {
    const IndexSet usable = shape_.usesWholeCores ? wholeCores(free.cpus, hardware) : free.cpus;
    taken.cpus = pickBySocket(usable, hardware, std::max<uint64_t>(shape_.cpusPerTask, 1) * threadsForEachCpu(hardware),
                              shape_.tasksPerSocket, shape_.overcommits ? 1 : choice.load.tasks);
    taken.cpus = taken.cpus | pickCompactly(usable - taken.cpus, hardware, count - taken.cpus.size());
  }
  for (size_t i = 0; i < choice.amount.gres.size(); ++i) {
    if (const Units& units = free.gres[i]; choice.amount.gres[i] > 0) {
      taken.gres.push_back(
          {units.name, units.type, units.indexes.lowest(static_cast<uint64_t>(choice.amount.gres[i]))});
    }
  }
  return taken;
}

Resources freePartOf(const Resources& total, const Resources& used) {
  Resources free{total.cpus - used.cpus, total.memory - std::min(total.memory, used.memory), total.gres};
  for (Units& own : free.gres) {
    for (const Units& units : used.gres) {
      own.indexes = own.name == units.name ? own.indexes - units.indexes : own.indexes;
    }
  }
  return free;
}

}  // namespace berth::sched
