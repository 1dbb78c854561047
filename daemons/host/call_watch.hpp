#pragma once

#include <atomic>
#include <memory>

#include "common/file.hpp"

namespace berth {

// Shared memory in which one process says what it is calling, so that another knows what to blame for a hang or a
// crash.
class CallWatch {
 public:
  struct State {
    std::atomic<uint32_t> callee;  // zero for nothing
    std::atomic<uint32_t> calls;
  };

  explicit CallWatch(File file = File::inMemory());

  State* operator->() const { return state_.get(); }
  [[nodiscard]] const File& file() const { return file_; }

 private:
  File file_;
  std::unique_ptr<State, void (*)(State*)> state_;
};

}  // namespace berth
