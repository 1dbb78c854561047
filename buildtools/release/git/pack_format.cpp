#include "buildtools/release/git/pack_format.hpp"

#include <algorithm>
#include <ranges>

#include "common/error.hpp"

namespace berth::release {
namespace {

[[noreturn]] void failAsDamaged() { throw Error("a git pack is damaged, or of an unknown version"); }

void require(bool condition) {
  if (!condition) {
    failAsDamaged();
  }
}

std::string_view slice(std::string_view bytes, uint64_t offset, uint64_t size) {
  require(offset <= bytes.size() && size <= bytes.size() - offset);
  return bytes.substr(offset, size);
}

uint64_t bigEndian(std::string_view bytes) {
  uint64_t value = 0;
  for (const char byte : bytes) {
    value = value << 8 | static_cast<uint8_t>(byte);
  }
  return value;
}

std::string_view take(std::string_view& bytes, size_t size) {
  const std::string_view taken = slice(bytes, 0, size);
  bytes.remove_prefix(size);
  return taken;
}

uint64_t takeByte(std::string_view& bytes) { return bigEndian(take(bytes, 1)); }

// Seven bits a byte, low ones first; the top bit says that more follow.
uint64_t takeSize(std::string_view& bytes) {
  uint64_t size = 0;
  for (unsigned shift = 0;; shift += 7) {
    require(shift < 56);
    const uint64_t byte = takeByte(bytes);
    size |= (byte & 0x7f) << shift;
    if (byte < 0x80) {
      return size;
    }
  }
}

// Little-endian, with only those bytes stored whose bit is set in `present`.
uint64_t takeSparse(std::string_view& bytes, uint64_t present) {
  uint64_t value = 0;
  for (unsigned shift = 0; present != 0; present >>= 1, shift += 8) {
    value |= (present & 1) != 0 ? takeByte(bytes) << shift : 0;
  }
  return value;
}

}  // namespace

std::optional<uint64_t> findInPackIndex(std::string_view index, std::string_view id) {
  // After the header: counts by first byte, sorted ids, checksums, 31-bit offsets, 64-bit offsets.
  require(index.starts_with(std::string_view("\377tOc\0\0\0\2", 8)));
  const auto countUpTo = [&](uint64_t firstByte) { return bigEndian(slice(index, 8 + (4 * firstByte), 4)); };
  constexpr uint64_t kIds = 8 + (4 * 256);
  const uint64_t count = countUpTo(255);
  const uint64_t offsets = kIds + (count * (id.size() + 4));
  const auto idAt = [&](uint64_t position) { return slice(index, kIds + (position * id.size()), id.size()); };

  const uint64_t firstByte = bigEndian(id.substr(0, 1));
  const uint64_t begin = firstByte == 0 ? 0 : countUpTo(firstByte - 1);
  const auto candidates = std::views::iota(begin, std::max(begin, countUpTo(firstByte)));
  const auto found = std::ranges::lower_bound(candidates, id, {}, idAt);
  if (found == candidates.end() || idAt(*found) != id) {
    return std::nullopt;
  }
  constexpr uint64_t kLarge = uint64_t{1} << 31;
  const uint64_t offset = bigEndian(slice(index, offsets + (*found * 4), 4));
  return offset < kLarge ? offset : bigEndian(slice(index, offsets + (count * 4) + ((offset - kLarge) * 8), 8));
}

PackEntry PackEntry::parse(std::string_view bytes, size_t idSize) {
  constexpr uint64_t kBlob = 3;
  constexpr uint64_t kDeltaByOffset = 6;
  constexpr uint64_t kDeltaById = 7;
  const size_t available = bytes.size();
  const uint64_t first = takeByte(bytes);
  const uint64_t type = first >> 4 & 7;
  PackEntry entry{.size = (first & 0x0f) | (first >= 0x80 ? takeSize(bytes) << 4 : 0)};
  if (type == kDeltaById) {
    entry.baseId = take(bytes, idSize);
  } else if (type == kDeltaByOffset) {
    // Seven bits a byte, high ones first, and each further byte adds one to what came before.
    uint64_t byte = takeByte(bytes);
    for (entry.baseDistance = byte & 0x7f; byte >= 0x80;) {
      byte = takeByte(bytes);
      entry.baseDistance = (entry.baseDistance + 1) << 7 | (byte & 0x7f);
    }
  }
  require(type == kBlob || entry.isDelta());
  entry.headerSize = available - bytes.size();
  return entry;
}

std::string applyPackDelta(std::string_view base, std::string_view delta, size_t sizeLimit) {
  require(takeSize(delta) == base.size());
  const uint64_t size = takeSize(delta);
  require(size <= sizeLimit);
  std::string result;
  result.reserve(size);
  while (!delta.empty()) {
    const uint64_t instruction = takeByte(delta);
    std::string_view piece;
    if (instruction >= 0x80) {
      const uint64_t offset = takeSparse(delta, instruction & 0x0f);
      const uint64_t length = takeSparse(delta, instruction >> 4 & 7);
      piece = slice(base, offset, length == 0 ? 0x10000 : length);
    } else {
      piece = take(delta, instruction);
    }
    require(!piece.empty() && piece.size() <= size - result.size());
    result.append(piece);
  }
  require(result.size() == size);
  return result;
}

}  // namespace berth::release
