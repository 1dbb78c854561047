#include "daemons/scheduler/placement/topology.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace berth::sched {
namespace {

uint64_t coreSize(const Hardware& hardware) { return std::max<uint64_t>(hardware.threadsPerCore, 1); }
uint64_t socketSize(const Hardware& hardware) {
  return std::max<uint64_t>(hardware.coresPerSocket, 1) * coreSize(hardware);
}

// Those parts of that size that have any of the CPUs.
std::vector<IndexSet> splitUp(const IndexSet& cpus, uint64_t size) {
  std::vector<IndexSet> parts;
  for (size_t i = 0; i < cpus.bounds.size(); i += 2) {
    for (uint32_t first = cpus.bounds[i]; first < cpus.bounds[i + 1];) {
      const auto end = static_cast<uint32_t>(std::min<uint64_t>(cpus.bounds[i + 1], (first / size + 1) * size));
      if (parts.empty() || parts.back().bounds[0] / size != first / size) {
        parts.emplace_back();
      }
      parts.back().bounds.insert(parts.back().bounds.end(), {std::exchange(first, end), end});
    }
  }
  return parts;
}

// Whole cores, and the rest from cores that are partly taken anyway.
IndexSet pickCores(const IndexSet& cpus, const Hardware& hardware, uint64_t count) {
  if (coreSize(hardware) == 1) {
    return cpus.lowest(count);
  }
  const IndexSet whole = wholeCores(cpus, hardware);
  IndexSet picked = whole.lowest(count - (count % coreSize(hardware)));
  if (picked.size() < count) {
    picked = picked | (cpus - whole).lowest(count - picked.size());
    picked = picked | (cpus - picked).lowest(count - picked.size());
  }
  return picked;
}

// `sizes` are those of the levels that are left, the largest first.
IndexSet pickWithin(const IndexSet& cpus, const Hardware& hardware, uint64_t count, std::span<const uint64_t> sizes) {
  if (sizes.empty() || count >= cpus.size()) {
    return pickCores(cpus, hardware, count);
  }
  if (sizes[0] <= coreSize(hardware) || cpus.bounds.front() / sizes[0] == (cpus.bounds.back() - 1) / sizes[0]) {
    return pickWithin(cpus, hardware, count, sizes.subspan(1));
  }
  std::vector<IndexSet> parts = splitUp(cpus, sizes[0]);
  IndexSet picked;
  while (true) {
    const uint64_t missing = count - picked.size();
    // The smallest that is enough, or else the largest.
    const auto part = std::ranges::min_element(parts, {}, [&](const IndexSet& each) {
      return each.size() >= missing ? each.size() : UINT64_MAX - each.size();
    });
    if (part->size() >= missing) {
      return picked | pickWithin(*part, hardware, missing, sizes.subspan(1));
    }
    picked = picked | std::exchange(*part, {});
  }
}

}  // namespace

IndexSet wholeCores(const IndexSet& cpus, const Hardware& hardware) {
  const auto size = static_cast<uint32_t>(coreSize(hardware));
  IndexSet whole;
  for (size_t i = 0; i < cpus.bounds.size(); i += 2) {
    const uint32_t first = (cpus.bounds[i] + size - 1) / size * size;
    if (const uint32_t end = cpus.bounds[i + 1] / size * size; first < end) {
      whole.bounds.insert(whole.bounds.end(), {first, end});
    }
  }
  return whole;
}

uint64_t tasksInSockets(const IndexSet& cpus, const Hardware& hardware, uint64_t size, uint64_t most) {
  uint64_t tasks = 0;
  for (const IndexSet& socket : splitUp(cpus, socketSize(hardware))) {
    tasks += std::min(socket.size() / size, most);
  }
  return tasks;
}

IndexSet pickBySocket(const IndexSet& cpus, const Hardware& hardware, uint64_t size, uint64_t most, uint64_t tasks) {
  IndexSet picked;
  for (const IndexSet& socket : splitUp(cpus, socketSize(hardware))) {
    const uint64_t here = std::min({socket.size() / size, most, tasks});
    picked = picked | pickCompactly(socket, hardware, here * size);
    tasks -= here;
  }
  return picked;
}

IndexSet pickCompactly(const IndexSet& cpus, const Hardware& hardware, uint64_t count) {
  const uint64_t socket = socketSize(hardware);
  const uint64_t numa = hardware.numaNodes == 0 ? socket : hardware.cpus / hardware.numaNodes;
  const uint64_t domain = numa % coreSize(hardware) == 0 ? numa : socket;
  const std::array sizes = {std::max(socket, domain), std::min(socket, domain)};
  return count == 0 ? IndexSet() : pickWithin(cpus, hardware, count, sizes);
}

}  // namespace berth::sched
