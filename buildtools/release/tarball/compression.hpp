#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/file.hpp"

namespace berth::release {

// Compresses into a file, as one stream whose bytes do not depend on the number of threads.
class Compressor {
 public:
  Compressor() = default;
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  virtual ~Compressor() = default;

  virtual void write(std::string_view bytes) = 0;
  virtual void finish() = 0;
};

struct Compression {
  std::string extension;  // also its name on the command line
  std::unique_ptr<Compressor> (*open)(const File& output, unsigned threads);
  std::string tool;
  std::string (*toolVersion)();
};

const std::vector<Compression>& compressions();
const Compression& compressionNamed(std::string_view extension);

// The same text always gives the same file.
void writeGzipped(const fs::path& path, std::string_view text);

}  // namespace berth::release
