#include "daemons/scheduler/placement.hpp"

#include <algorithm>
#include <set>

#include "daemons/model/host_list.hpp"

namespace berth {
namespace {

// So many tasks, and so many of the shape's GPUs over all nodes.
struct Load {
  uint64_t tasks = 0;
  uint64_t gpus = 0;
};

struct Room {
  const Offer* offer = nullptr;
  Load most;
  bool isRequired = false;
};

std::set<std::string> namesIn(const std::string& list) {
  const std::vector<std::string> names = expandHosts(list);
  return {names.begin(), names.end()};
}

// The highest number from `low` to `high` that fits, given that `low` does.
template <typename Fits>
uint64_t highest(uint64_t low, uint64_t high, Fits fits) {
  while (low < high) {
    const uint64_t middle = high - ((high - low) / 2);
    if (fits(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

class Placer {
 public:
  Placer(const Shape& shape, Spread spread)
      : shape_(shape),
        spread_(spread),
        least_{shape.tasks == 0 ? std::max<uint64_t>(shape.tasksPerNode, 1) : 1, std::min<uint64_t>(shape.gpus, 1)} {}

  [[nodiscard]] std::optional<std::vector<Share>> run(std::span<const Offer> offers) const {
    const std::set<std::string> required = namesIn(shape_.requiredNodes);
    const std::set<std::string> excluded = namesIn(shape_.excludedNodes);
    const uint64_t fewest = std::max<uint64_t>(shape_.fewestNodes(), required.size());
    uint64_t most = shape_.maxNodes == 0 ? kHostLimit : shape_.maxNodes;
    most = std::min({most, shape_.tasks == 0 ? most : shape_.tasks, shape_.gpus == 0 ? most : shape_.gpus});
    most = shape_.maxNodes == 0 && shape_.tasksPerNode > 0 && shape_.tasks > 0 ? std::min(most, fewest) : most;
    // A range of nodes asks for as many as there are.
    const bool isGreedy = shape_.maxNodes > shape_.minNodes && shape_.minNodes > 0;

    std::vector<Room> rooms;
    for (const Offer& offer : offers) {
      if (excluded.contains(*offer.node) || !claim(offer, least_)) {
        continue;
      }
      rooms.push_back({&offer, capacity(offer), required.contains(*offer.node)});
      if (fewest == 1 && !isGreedy && (required.empty() || rooms.back().isRequired) && covers(rooms.back().most)) {
        return deal({rooms.back()});
      }
    }
    const auto optional = std::ranges::stable_partition(rooms, &Room::isRequired).begin();
    if (static_cast<size_t>(optional - rooms.begin()) < required.size() || rooms.size() < fewest || fewest > most) {
      return std::nullopt;
    }
    const uint64_t wanted = isGreedy ? std::min<uint64_t>(most, rooms.size()) : fewest;
    std::optional<size_t> count = enough(rooms, wanted, wanted);
    if (!count) {
      std::stable_sort(optional, rooms.end(), [](const Room& a, const Room& b) {
        return std::pair(a.most.gpus, a.most.tasks) > std::pair(b.most.gpus, b.most.tasks);
      });
      count = enough(rooms, wanted, most);
    }
    if (!count) {
      return std::nullopt;
    }
    rooms.resize(*count);
    return deal(std::move(rooms));
  }

 private:
  [[nodiscard]] bool covers(const Load& load) const { return load.tasks >= shape_.tasks && load.gpus >= shape_.gpus; }

  [[nodiscard]] std::optional<size_t> enough(const std::vector<Room>& rooms, uint64_t fewest, uint64_t most) const {
    Load sum;
    for (size_t count = 1; count <= std::min<uint64_t>(most, rooms.size()); ++count) {
      sum = {sum.tasks + rooms[count - 1].most.tasks, sum.gpus + rooms[count - 1].most.gpus};
      if (count >= fewest && covers(sum)) {
        return count;
      }
    }
    return std::nullopt;
  }

  // Each need grows with the tasks or with the GPUs, so a node can take the most of both at once.
  [[nodiscard]] Load capacity(const Offer& offer) const {
    const uint64_t tasks = shape_.tasksPerNode > 0 ? shape_.tasksPerNode : shape_.tasks;
    return {
        highest(least_.tasks, tasks, [&](uint64_t count) { return claim(offer, {count, least_.gpus}).has_value(); }),
        highest(least_.gpus, shape_.gpus,
                [&](uint64_t count) { return claim(offer, {least_.tasks, count}).has_value(); })};
  }

  static bool takeGres(const Gres& wanted, const Resources& free, Resources& taken) {
    Resources left{.gres = free.gres};
    left.remove(taken);
    uint64_t missing = wanted.count;
    for (const Units& units : left.gres) {
      if (missing > 0 && units.answer(wanted)) {
        const IndexSet indexes = units.indexes.lowest(missing);
        missing -= indexes.size();
        taken.add({.gres = {{units.name, units.type, indexes}}});
      }
    }
    return missing == 0;
  }

  [[nodiscard]] std::optional<Resources> claim(const Offer& offer, const Load& load) const {
    const Resources& free = *offer.free;
    if (free.cpus.empty() || (shape_.isExclusive && free.cpus != offer.total->cpus)) {
      return std::nullopt;
    }
    Resources taken;
    const Gres gpus{std::string(kGpu), shape_.gpuType, std::max(load.gpus, load.tasks * shape_.gpusPerTask)};
    if (!std::ranges::all_of(shape_.gres, [&](const Gres& gres) { return takeGres(gres, free, taken); }) ||
        (gpus.count > 0 && !takeGres(gpus, free, taken))) {
      return std::nullopt;
    }
    const uint64_t gpuCount = taken.count({gpus.name});
    const uint64_t cpus = std::max({(shape_.overcommits ? 1 : load.tasks) * std::max<uint64_t>(shape_.cpusPerTask, 1),
                                    gpuCount * shape_.cpusPerGpu, shape_.minCpus});
    if (cpus > free.cpus.size()) {
      return std::nullopt;
    }
    taken.cpus = shape_.isExclusive ? free.cpus : free.cpus.lowest(cpus);
    taken.memory =
        shape_.memoryPerNode == 0U
            ? offer.total->memory
            : std::max({shape_.memoryPerNode.value_or(0), cpus * shape_.memoryPerCpu, gpuCount * shape_.memoryPerGpu});
    if (taken.memory > free.memory) {
      return std::nullopt;
    }
    if (shape_.isExclusive && spread_ == Spread::kJob) {
      taken.gres = free.gres;
      taken.memory = std::clamp(taken.cpus.size() * shape_.memoryPerCpu, taken.memory, free.memory);
    }
    return taken;
  }

  void dealOut(uint64_t total, uint64_t Load::* part, const std::vector<Room>& rooms, std::vector<Load>& loads) const {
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
      loads[i].*part = base + extra;
      left -= extra;
    }
  }

  [[nodiscard]] std::vector<Share> deal(std::vector<Room> rooms) const {
    std::ranges::sort(rooms,
                      [](const Room& a, const Room& b) { return isNaturallyBefore(*a.offer->node, *b.offer->node); });
    std::vector<Load> loads(rooms.size());
    dealOut(shape_.tasks, &Load::tasks, rooms, loads);
    dealOut(shape_.gpus, &Load::gpus, rooms, loads);
    std::vector<Share> shares;
    shares.reserve(rooms.size());
    for (size_t i = 0; i < rooms.size(); ++i) {
      shares.push_back({*rooms[i].offer->node, loads[i].tasks, claim(*rooms[i].offer, loads[i]).value_or(Resources())});
    }
    return shares;
  }

  const Shape& shape_;
  Spread spread_;
  Load least_;  // on any node that is chosen
};

}  // namespace

std::optional<std::vector<Share>> place(const Shape& shape, std::span<const Offer> offers, Spread spread) {
  return Placer(shape, spread).run(offers);
}

}  // namespace berth
