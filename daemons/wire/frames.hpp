#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/file.hpp"

namespace berth {

// On every socket, a message follows its size in four bytes, low byte first.
void appendFrame(std::string& stream, std::string_view message);
std::string framed(std::string_view message);

class FrameReader {
 public:
  explicit FrameReader(size_t limit) : limit_(limit) {}

  void setLimit(size_t limit) { limit_ = limit; }
  void add(std::string_view bytes);
  // Good until the next call of either. Throws as soon as a size is over the limit.
  std::optional<std::string_view> next();
  [[nodiscard]] size_t buffered() const { return buffer_.size() - start_; }

 private:
  size_t limit_;
  std::string buffer_;
  size_t start_ = 0;
};

// Waits for the next one. Nothing at the end.
std::optional<std::string_view> readFrame(const File& source, FrameReader& reader);

}  // namespace berth
