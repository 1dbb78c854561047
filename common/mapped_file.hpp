#pragma once

#include <memory>
#include <string_view>

#include "common/file.hpp"

namespace berth {

// A read-only view of a file that does not change.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);

  [[nodiscard]] std::string_view bytes() const { return {mapping_.get(), size_}; }

 private:
  size_t size_;
  std::shared_ptr<const char> mapping_;
};

}  // namespace berth
