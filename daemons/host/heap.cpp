#include "daemons/host/heap.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <utility>

namespace berth {

void preferHugePages() {
  constexpr int kLarge = 64 << 20;
  constexpr uintptr_t kHugePage = 2 << 20;
  static char* const first = static_cast<char*>(::sbrk(0));
  static char* advised = first;
  char* const end = static_cast<char*>(::sbrk(0));
  if (end - first > kLarge && std::exchange(advised, end) != end) {
    // The heap then grows in steps, so that most of each is advised before it is touched.
    ::mallopt(M_TOP_PAD, kLarge);  // NOLINT(concurrency-mt-unsafe): the controller has one thread
    char* const start = first + (-reinterpret_cast<uintptr_t>(first) % kHugePage);
    ::madvise(start, static_cast<size_t>(end - start), MADV_HUGEPAGE);
  }
}

}  // namespace berth
