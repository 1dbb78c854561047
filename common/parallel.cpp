#include "common/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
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
  std::vector<std::future<void>> workers(std::min<size_t>(count, threads));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, drain);
  }
  for (std::future<void>& worker : workers) {
    worker.get();
  }
}

}  // namespace berth
