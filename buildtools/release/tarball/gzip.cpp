#include "buildtools/release/tarball/gzip.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <array>

#include "common/error.hpp"

namespace berth::release {
namespace {

using namespace std::string_view_literals;

constexpr size_t kPieceSize = size_t{2} << 20;
constexpr int kLevel = 5;

// RFC 1952: deflate, no name, no time, Unix.
constexpr std::string_view kHeader = "\x1f\x8b\x08\0\0\0\0\0\0\x03"sv;
// RFC 1951: an empty block with fixed codes, marked as the last.
constexpr std::string_view kLastBlock = "\x03\0"sv;

std::string deflatePiece(std::string_view piece) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(kLevel), libdeflate_free_compressor);
  if (!compressor) {
    throw std::bad_alloc();
  }
  std::string stream(libdeflate_deflate_compress_bound(compressor.get(), piece.size()), '\0');
  stream.resize(
      libdeflate_deflate_compress(compressor.get(), piece.data(), piece.size(), stream.data(), stream.size()));
  return stream;
}

// In bits from the start of a deflate stream.
struct Extent {
  size_t start = 0;
  size_t end = 0;
};

// Only decoding shows where blocks begin. With Z_BLOCK, zlib stops at each boundary and reports in data_type the unused
// bits (0 to 7), that it is at a boundary (128), and that the block just read is the last (64).
Extent findLastBlock(std::string& stream) {
  z_stream decoder{.next_in = reinterpret_cast<Bytef*>(stream.data()), .avail_in = static_cast<uInt>(stream.size())};
  int result = inflateInit2(&decoder, -MAX_WBITS);
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&decoder, inflateEnd);
  std::array<Bytef, size_t{256} << 10> discarded;
  Extent block;
  while (result == Z_OK) {
    decoder.next_out = discarded.data();
    decoder.avail_out = discarded.size();
    result = inflate(&decoder, Z_BLOCK);
    if ((decoder.data_type & 128) != 0) {
      block = {block.end, (decoder.total_in * 8) - static_cast<size_t>(decoder.data_type & 7)};
      if ((decoder.data_type & 64) != 0) {
        return block;
      }
    }
  }
  throw Error("zlib cannot read back what libdeflate wrote: {}", zError(result));
}

// libdeflate always ends its stream. This takes the mark off the last block, and appends an empty stored block, which
// ends on a byte boundary, so that another piece can follow.
std::string continuablePiece(const std::string& piece) {
  std::string stream = deflatePiece(piece);
  const Extent last = findLastBlock(stream);
  stream[last.start / 8] = static_cast<char>(stream[last.start / 8] & ~(1 << (last.start % 8)));

  stream.resize((last.end + 3 + 7) / 8);  // room for the stored block's three header bits, all zero
  stream[last.end / 8] = static_cast<char>(stream[last.end / 8] & ((1 << (last.end % 8)) - 1));
  return stream.append("\0\0\xff\xff"sv);
}

}  // namespace

GzipCompressor::GzipCompressor(const File& output, unsigned threads) : output_(output), threads_(threads) {
  output_.write(kHeader);
}

void GzipCompressor::write(std::string_view bytes) {
  crc_ = libdeflate_crc32(crc_, bytes.data(), bytes.size());
  size_ += static_cast<uint32_t>(bytes.size());
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, kPieceSize - pending_.size());
    pending_.reserve(kPieceSize);
    pending_.append(part);
    bytes.remove_prefix(part.size());
    if (pending_.size() == kPieceSize) {
      startPiece();
    }
  }
}

void GzipCompressor::startPiece() {
  // One piece more than there are threads keeps them busy while the oldest is awaited.
  if (pieces_.size() > threads_) {
    writeOldestPiece();
  }
  pieces_.push_back(std::async(std::launch::async, continuablePiece, std::exchange(pending_, {})));
}

void GzipCompressor::writeOldestPiece() {
  output_.write(pieces_.front().get());
  pieces_.pop_front();
}

void GzipCompressor::finish() {
  if (!pending_.empty()) {
    startPiece();
  }
  while (!pieces_.empty()) {
    writeOldestPiece();
  }
  std::string trailer(kLastBlock);
  for (const uint32_t value : {crc_, size_}) {
    for (const unsigned shift : {0U, 8U, 16U, 24U}) {
      trailer.push_back(static_cast<char>(value >> shift));
    }
  }
  output_.write(trailer);
}

}  // namespace berth::release
