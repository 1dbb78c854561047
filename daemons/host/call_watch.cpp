#include "daemons/host/call_watch.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "common/error.hpp"

namespace berth {
namespace {

CallWatch::State* map(const File& file) {
  constexpr size_t kSize = sizeof(CallWatch::State);
  void* memory = ::ftruncate(file.descriptor(), kSize) != 0
                     ? MAP_FAILED
                     : ::mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0);
  if (memory == MAP_FAILED) {
    throw systemError("map", "shared memory");
  }
  return static_cast<CallWatch::State*>(memory);
}

}  // namespace

CallWatch::CallWatch(File file)
    : file_(std::move(file)), state_(map(file_), [](State* state) { ::munmap(state, sizeof(State)); }) {}

}  // namespace berth
