#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The parts of gitformat-pack(5) that finding and rebuilding one object takes. Damaged input throws.
namespace berth::release {

// An object's offset in its pack, from a version 2 index. `id` is binary.
std::optional<uint64_t> findInPackIndex(std::string_view index, std::string_view id);

// What precedes an object's zlib stream.
struct PackEntry {
  uint64_t size = 0;  // once inflated
  size_t headerSize = 0;
  // A delta has one of these two.
  uint64_t baseDistance = 0;
  std::string baseId;

  static PackEntry parse(std::string_view bytes, size_t idSize);
  [[nodiscard]] bool isDelta() const { return baseDistance != 0 || !baseId.empty(); }
};

std::string applyPackDelta(std::string_view base, std::string_view delta, size_t sizeLimit);

}  // namespace berth::release
