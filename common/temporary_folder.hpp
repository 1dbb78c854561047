#pragma once

#include "common/file.hpp"

namespace berth {

// A new folder that only this user can enter. It goes, with all that is in it, when this does.
class TemporaryFolder {
 public:
  // Its path is `stem` and a few random letters.
  explicit TemporaryFolder(const fs::path& stem);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() { removeTree(path_); }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace berth
