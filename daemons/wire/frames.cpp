#include "daemons/wire/frames.hpp"

#include <endian.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "common/error.hpp"

namespace berth {

void appendFrame(std::string& stream, std::string_view message) {
  const uint32_t size = htole32(static_cast<uint32_t>(message.size()));
  stream.append(reinterpret_cast<const char*>(&size), sizeof size).append(message);
}

std::string framed(std::string_view message) {
  std::string stream;
  appendFrame(stream, message);
  return stream;
}

void FrameReader::add(std::string_view bytes) {
  buffer_.erase(0, std::exchange(start_, 0));
  buffer_ += bytes;
}

std::optional<std::string_view> FrameReader::next() {
  uint32_t size = 0;
  if (buffered() < sizeof size) {
    if (buffer_.capacity() > size_t{1} << 18) {
      add({});
      buffer_.shrink_to_fit();
    }
    return std::nullopt;
  }
  std::memcpy(&size, &buffer_[start_], sizeof size);
  size = le32toh(size);
  if (size > limit_) {
    throw Error("a message of {} bytes is over the limit of {}", size, limit_);
  }
  if (buffered() < sizeof size + size) {
    return std::nullopt;
  }
  start_ += sizeof size + size;
  return std::string_view(buffer_).substr(start_ - size, size);
}

std::optional<std::string_view> readFrame(const File& source, FrameReader& reader) {
  std::array<char, 16384> buffer;
  while (true) {
    if (const std::optional<std::string_view> frame = reader.next()) {
      return frame;
    }
    const std::string_view bytes = source.read(buffer);
    if (bytes.empty()) {
      return std::nullopt;
    }
    reader.add(bytes);
  }
}

}  // namespace berth
