#pragma once

#include <cstdint>
#include <deque>
#include <future>
#include <string>

#include "buildtools/release/tarball/compression.hpp"

namespace berth::release {

// Deflates pieces in parallel and joins them into a single gzip member, because streaming readers, such as Python's
// tarfile in mode "r|gz", stop after the first.
class GzipCompressor : public Compressor {
 public:
  GzipCompressor(const File& output, unsigned threads);

  void write(std::string_view bytes) override;
  void finish() override;

 private:
  void startPiece();
  void writeOldestPiece();

  const File& output_;
  unsigned threads_;
  std::string pending_;
  std::deque<std::future<std::string>> pieces_;
  uint32_t crc_ = 0;
  uint32_t size_ = 0;  // modulo 2^32, as the format has it
};

}  // namespace berth::release
