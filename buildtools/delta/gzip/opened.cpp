// RFC 1952 describes the file, and RFC 1951 its blocks.
#include "buildtools/delta/gzip/opened.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "buildtools/delta/fields.hpp"
#include "buildtools/delta/gzip/matcher.hpp"

namespace berth::delta {
namespace {

constexpr size_t kEndOfBlock = 256;
constexpr size_t kLevelByte = 8;

struct BitReader {
  View bytes;
  size_t position = 0;

  size_t take(size_t count) {
    size_t value = 0;
    for (size_t i = 0; i < count; ++i, ++position) {
      requireSound(position / 8 < bytes.size());
      value |= ((size_t{bytes[position / 8]} >> (position % 8)) & 1) << i;
    }
    return value;
  }
};

struct BitWriter {
  std::string bytes;
  size_t spare = 0;  // bits of the last byte

  void put(size_t value, size_t count) {
    while (count > 0) {
      if (spare == 0) {
        bytes.push_back(0);
        spare = 8;
      }
      const size_t part = std::min(count, spare);
      bytes.back() =
          static_cast<char>(static_cast<uint8_t>(bytes.back()) | ((value & ((1U << part) - 1)) << (8 - spare)));
      value >>= part;
      count -= part;
      spare -= part;
    }
  }

  void copy(BitReader from, size_t end) {
    while (from.position < end) {
      put(from.take(1), 1);
    }
  }
};

// A canonical Huffman code. Its words are in the order in which they are written.
struct Code {
  std::vector<size_t> lengths;
  std::vector<size_t> words;

  explicit Code(std::vector<size_t> given = {}) : lengths(std::move(given)), words(lengths.size()) {
    for (size_t length = 1, next = 0; length < 16; ++length, next *= 2) {
      for (size_t symbol = 0; symbol < lengths.size(); ++symbol) {
        for (size_t bit = 0; lengths[symbol] == length && bit < length; ++bit) {
          words[symbol] |= ((next >> bit) & 1) << (length - 1 - bit);
        }
        next += lengths[symbol] == length ? 1U : 0U;
      }
    }
  }

  size_t read(BitReader& reader) const {
    for (size_t length = 1, word = 0;; ++length) {
      requireSound(length < 16);
      word |= reader.take(1) << (length - 1);
      for (size_t symbol = 0; symbol < lengths.size(); ++symbol) {
        if (lengths[symbol] == length && words[symbol] == word) {
          return symbol;
        }
      }
    }
  }

  void write(BitWriter& writer, size_t symbol) const {
    requireSound(symbol < lengths.size() && lengths[symbol] > 0);
    writer.put(words[symbol], lengths[symbol]);
  }
};

// A block's two codes.
struct Codes {
  Code literals;
  Code distances;

  static Codes read(BitReader& reader) {
    const size_t type = reader.take(3) >> 1;
    requireSound(type == 1 || type == 2);
    std::vector<size_t> lengths;
    if (type == 1) {
      for (const auto& [end, length] :
           {std::pair{144U, 8U}, std::pair{256U, 9U}, std::pair{280U, 7U}, std::pair{288U, 8U}}) {
        lengths.resize(end, length);
      }
      return {Code(lengths), Code(std::vector<size_t>(30, 5))};
    }
    const size_t literalCount = reader.take(5) + 257;
    const size_t total = literalCount + reader.take(5) + 1;
    constexpr std::array<size_t, 19> kOrder = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    std::vector<size_t> ofLengths(kOrder.size());
    for (const size_t symbol : std::span(kOrder).first(reader.take(4) + 4)) {
      ofLengths[symbol] = reader.take(3);
    }
    for (const Code code(ofLengths); lengths.size() < total;) {
      const size_t symbol = code.read(reader);
      if (symbol < 16) {
        lengths.push_back(symbol);
      } else if (symbol == 16) {
        lengths.resize(lengths.size() + 3 + reader.take(2), lengths.empty() ? 0 : lengths.back());
      } else {
        lengths.resize(lengths.size() + (symbol == 17 ? 3 + reader.take(3) : 11 + reader.take(7)));
      }
    }
    const auto split = lengths.begin() + static_cast<ptrdiff_t>(literalCount);
    return {Code({lengths.begin(), split}), Code({split, lengths.end()})};
  }

  // A symbol gives a number's size and leading bits, and the rest follow as they are.
  void write(BitWriter& writer, const Token& token) const {
    const size_t length = token.length - 3;
    const size_t lengthBits = token.length == 258 ? 0 : std::max<size_t>(std::bit_width(length), 3) - 3;
    literals.write(writer, token.length == 258 ? 285 : 257 + (4 * lengthBits) + (length >> lengthBits));
    writer.put(length, lengthBits);
    const size_t distance = token.distance - 1;
    const size_t distanceBits = std::max<size_t>(std::bit_width(distance), 2) - 2;
    distances.write(writer, (2 * distanceBits) + (distance >> distanceBits));
    writer.put(distance, distanceBits);
  }
};

}  // namespace

std::optional<std::string> openGzip(View file) {
  z_stream stream{.next_in = file.data(), .avail_in = static_cast<uInt>(file.size())};
  if (!textOf(file).starts_with("\x1F\x8B\x08") || file.size() < 18 ||
      load<uint32_t>(file, file.size() - 4) > kOpenedLimit / 8 * 7 || inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) {
    return std::nullopt;
  }
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  std::string text(load<uint32_t>(file, file.size() - 4) + 1, '\0');
  stream.next_out = bytesOf(text).data();
  stream.avail_out = static_cast<uInt>(text.size());

  // With Z_BLOCK, zlib stops before each block, and says how many bits of the last byte it has not used.
  int status = inflate(&stream, Z_BLOCK);
  std::string opened;
  appendSized(opened, textOf(file.first(stream.total_in)));
  std::string blocks;
  while (status == Z_OK && (stream.data_type & 64) == 0) {
    const BitReader start{file, (8 * stream.total_in) - static_cast<size_t>(stream.data_type & 63)};
    const size_t before = stream.total_out;
    status = inflate(&stream, Z_BLOCK);
    if (status != Z_OK || (stream.data_type & 128) == 0 || BitReader(start).take(3) >> 1 == 0 ||
        blocks.size() > kOpenedLimit / 16) {
      return std::nullopt;
    }
    BitReader end = start;
    Codes::read(end);
    BitWriter header;
    header.copy(start, end.position);
    appendNumber(blocks, stream.total_out - before);
    appendSized(blocks, header.bytes);
  }
  appendSized(opened, blocks);
  opened.append(text, 0, stream.total_out);
  return status == Z_OK && opened.size() <= kOpenedLimit ? std::optional(std::move(opened)) : std::nullopt;
}

std::string closeGzip(View opened) {
  BitWriter writer{std::string(textOf(takeSized(opened)))};
  View blocks = takeSized(opened);
  const View text = opened;
  requireSound(writer.bytes.size() > kLevelByte);
  Codes codes;
  size_t blockEnd = 0;
  const auto startBlock = [&] {
    blockEnd += takeNumber(blocks);
    const View header = takeSized(blocks);
    BitReader reader{header};
    codes = Codes::read(reader);
    writer.copy({header}, reader.position);
  };
  startBlock();
  forEachToken(text, writer.bytes[kLevelByte] == 2, [&](const Token& token) {
    while (token.position >= blockEnd) {
      codes.literals.write(writer, kEndOfBlock);
      startBlock();
    }
    token.distance == 0 ? codes.literals.write(writer, text[token.position]) : codes.write(writer, token);
  });
  for (codes.literals.write(writer, kEndOfBlock); !blocks.empty(); codes.literals.write(writer, kEndOfBlock)) {
    startBlock();
  }
  writer.spare = 0;
  writer.put(crc32_z(0, text.data(), text.size()), 32);
  writer.put(text.size(), 32);
  return std::move(writer.bytes);
}

}  // namespace berth::delta
