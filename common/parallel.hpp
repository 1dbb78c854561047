#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace berth {

// The CPUs that this process may run on.
unsigned usableCpus();

// Calls work(0) to work(count - 1) on up to `threads` threads. After a failure no more start, and it is rethrown.
void forEachInParallel(size_t count, unsigned threads, const std::function<void(size_t)>& work);

// The same, for work whose memory grows with sizeOf(i). The largest go first, and those that are very large go alone.
void forEachBySize(size_t count, unsigned threads, const std::function<uint64_t(size_t)>& sizeOf,
                   const std::function<void(size_t)>& work);

}  // namespace berth
