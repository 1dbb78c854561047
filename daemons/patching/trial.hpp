#pragma once

#include "common/process.hpp"

namespace berth::patching {

// A `patchinstall --on-trial`. It is the program from before the patch, and stays until the patch is kept or undone.
// If this process dies, it undoes the patch.
class Trial {
 public:
  // Returns once the patch is on trial, or patchinstall has ended.
  explicit Trial(const Command& command);

  [[nodiscard]] bool isOpen() const { return isOpen_; }
  // Waits for patchinstall's end.
  Outcome finish(bool keeps);

 private:
  std::pair<File, File> input_ = File::pipe("patchinstall's input");
  std::pair<File, File> output_ = File::pipe("patchinstall's output");
  File errors_ = File::inMemory();
  Process process_;
  bool isOpen_ = false;
};

}  // namespace berth::patching
