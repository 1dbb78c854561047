#pragma once

#include <cstddef>
#include <functional>

namespace berth {

// The CPUs that this process may run on.
unsigned usableCpus();

// Calls work(0) to work(count - 1) on up to `threads` threads. After a failure no more start, and it is rethrown.
void forEachInParallel(size_t count, unsigned threads, const std::function<void(size_t)>& work);

}  // namespace berth
