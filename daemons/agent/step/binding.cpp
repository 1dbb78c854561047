#include "daemons/agent/step/binding.hpp"

#include <algorithm>
#include <set>

namespace berth::step {

std::vector<uint32_t> slice(const std::vector<uint32_t>& all, size_t nth, size_t size) {
  std::vector<uint32_t> part;
  for (size_t i = 0; i < size && !all.empty(); ++i) {
    part.push_back(all[((nth * size) + i) % all.size()]);
  }
  return size == 0 ? all : part;
}

std::vector<uint32_t> cpusOfTask(const std::vector<uint32_t>& cpus, const std::vector<CpuPlace>& places,
                                 const TaskSetup& setup, size_t nth) {
  if (setup.binding == Binding::kNone) {
    return cpus;
  }
  std::vector<uint32_t> usable = cpus;
  std::set<uint32_t> seen;
  std::erase_if(usable, [&](uint32_t cpu) { return setup.usesWholeCores && !seen.insert(places.at(cpu).core).second; });
  std::vector<uint32_t> own = slice(usable, nth, setup.cpusPerTask);
  if (setup.binding == Binding::kThreads) {
    return own;
  }
  auto unit = setup.binding == Binding::kSockets ? &CpuPlace::socket : &CpuPlace::numaNode;
  unit = setup.binding == Binding::kCores ? &CpuPlace::core : unit;
  std::erase_if(usable, [&](uint32_t cpu) {
    return std::ranges::none_of(own, [&](uint32_t other) { return places.at(other).*unit == places.at(cpu).*unit; });
  });
  return usable;
}

std::vector<uint32_t> numaNodesOf(const std::vector<uint32_t>& cpus, const std::vector<CpuPlace>& places) {
  std::vector<uint32_t> nodes(cpus.size());
  std::ranges::transform(cpus, nodes.begin(), [&](uint32_t cpu) { return places.at(cpu).numaNode; });
  return IndexSet::of(nodes).list();
}

}  // namespace berth::step
