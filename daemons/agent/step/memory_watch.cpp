#include "daemons/agent/step/memory_watch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "daemons/host/process_tree.hpp"

namespace berth::step {

std::optional<Overuse> findOveruse(const Sandbox& sandbox, Megabytes limit, const std::set<pid_t>& bystanders) {
  const Cgroup* cgroup = sandbox.cgroup();
  const Megabytes swap = sandbox.swap();
  const bool isConfined = cgroup != nullptr && cgroup->limitsMemory();
  std::vector<pid_t> processes = isConfined ? std::vector<pid_t>() : descendantsOf(::getpid());
  std::erase_if(processes, [&](pid_t process) { return bystanders.contains(process); });
  // In a cgroup, what is over the memory goes to swap for as long as that lasts.
  const bool isOver = isConfined ? cgroup->hasRunOutOfMemory() : useMoreThan(processes, limit);
  const bool isOverSwap = isConfined ? isOver && swap > 0 : !isOver && swapToMoreThan(processes, limit + swap);
  if (!isOver && !isOverSwap) {
    return std::nullopt;
  }
  return Overuse{isOverSwap ? Holding::Cause::kOutOfSwap : Holding::Cause::kOutOfMemory,
                 fmt::format("it used more than its {} of memory{}", formatMemory(limit),
                             isOverSwap ? fmt::format(" and {} of swap", formatMemory(swap)) : "")};
}

}  // namespace berth::step
