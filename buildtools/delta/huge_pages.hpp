#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace berth::delta {

// An empty string or vector with room for `count` items, on huge pages where the system has them. That saves most page
// faults, and most of the time that a large hash table takes.
template <typename Container>
Container withRoom(size_t count) {
  constexpr size_t kPage = 4096;
  Container items;
  items.reserve(count);
  if (const size_t size = count * sizeof(items[0]); size >= (size_t{2} << 20)) {
    char* start = reinterpret_cast<char*>(items.data());
    ::madvise(start - (reinterpret_cast<uintptr_t>(start) % kPage), size, MADV_HUGEPAGE);
  }
  return items;
}

template <typename Container>
Container zeroed(size_t count) {
  auto items = withRoom<Container>(count);
  items.resize(count);
  return items;
}

inline std::string copyOf(std::string_view bytes) {
  auto copy = withRoom<std::string>(bytes.size());
  copy.append(bytes);
  return copy;
}

}  // namespace berth::delta
