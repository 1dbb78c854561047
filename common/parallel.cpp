#include "common/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <future>
#include <span>
#include <thread>
#include <vector>

namespace berth {

unsigned usableCpus() {
  cpu_set_t cpus;
  // The call fails on a machine with more CPUs than the set can hold.
  return ::sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? static_cast<unsigned>(CPU_COUNT(&cpus))
                                                         : std::thread::hardware_concurrency();
}

void forEachInParallel(size_t count, unsigned threads, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    try {
      for (size_t index = next++; index < count; index = next++) {
        work(index);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  if (std::min<size_t>(count, threads) <= 1) {
    drain();
    return;
  }
  std::vector<std::future<void>> workers(std::min<size_t>(count, threads));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, drain);
  }
  for (std::future<void>& worker : workers) {
    worker.get();
  }
}

void forEachBySize(size_t count, unsigned threads, const std::function<uint64_t(size_t)>& sizeOf,
                   const std::function<void(size_t)>& work) {
  constexpr uint64_t kSizeAtOnce = uint64_t{256} << 20;
  std::vector<std::pair<uint64_t, size_t>> items(count);
  for (size_t i = 0; i < count; ++i) {
    items[i] = {sizeOf(i), i};
  }
  // Small ones keep their order, in which neighbours share folders.
  const auto sizeClass = [](const auto& item) { return std::bit_width(item.first >> 16); };
  std::ranges::sort(items, {}, [&](const auto& item) { return std::pair(64 - sizeClass(item), item.second); });
  const auto allowed = [&](const auto& item) {
    return std::clamp<uint64_t>(kSizeAtOnce >> 16 >> sizeClass(item), 1, threads);
  };
  for (auto first = items.begin(); first != items.end();) {
    const auto end =
        std::find_if(first, items.end(), [&](const auto& item) { return allowed(item) != allowed(*first); });
    const std::span batch(first, end);
    forEachInParallel(batch.size(), static_cast<unsigned>(allowed(*first)), [&](size_t i) { work(batch[i].second); });
    first = end;
  }
}

}  // namespace berth
