#include "buildtools/release/tarball/compression.hpp"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>

#include "buildtools/release/tarball/gzip.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

constexpr size_t kBufferSize = size_t{256} << 10;

// lbzip2 is twice as fast a core as libbz2, and exists only as a program.
class Bzip2Compressor : public Compressor {
 public:
  Bzip2Compressor(const File& output, unsigned threads)
      : pipe_(File::pipe("the pipe to lbzip2")),
        // lbzip2 would take options from the user's LBZIP2, BZIP2 and BZIP variables. Huge pages suit its sorting.
        process_({.arguments = {"lbzip2", "-9", "--sequential", "-n", std::to_string(threads)},
                  .environment = {{"PATH", variable(userEnvironment(), "PATH")},
                                  {"GLIBC_TUNABLES", "glibc.malloc.hugetlb=1"}}},
                 {&pipe_.first, &output, &errors_}) {
    pipe_.first.close();
  }

  void write(std::string_view bytes) override {
    try {
      pipe_.second.write(bytes);
    } catch (const Error&) {
      finish();  // reports why lbzip2 stopped reading
      throw;
    }
  }

  void finish() override {
    pipe_.second.close();
    if (const int status = process_.wait(); status != 0) {
      throw Error("cannot write the tarball: lbzip2 failed with status {}. {}", status, trim(capturedText(errors_)));
    }
  }

 private:
  File errors_ = File::inMemory();
  std::pair<File, File> pipe_;
  Process process_;
};

class XzCompressor : public Compressor {
 public:
  XzCompressor(const File& output, unsigned threads) : output_(output) {
    // The threaded encoder cuts the same blocks for any number of threads, one included.
    const lzma_mt options{.threads = threads, .timeout = 200, .preset = LZMA_PRESET_DEFAULT, .check = LZMA_CHECK_CRC64};
    check(lzma_stream_encoder_mt(&stream_, &options));
  }
  ~XzCompressor() override { lzma_end(&stream_); }

  void write(std::string_view bytes) override {
    stream_.next_in = reinterpret_cast<const uint8_t*>(bytes.data());
    stream_.avail_in = bytes.size();
    while (stream_.avail_in > 0) {
      advance(LZMA_RUN);
    }
  }

  void finish() override {
    while (advance(LZMA_FINISH) != LZMA_STREAM_END) {
    }
  }

 private:
  static lzma_ret check(lzma_ret result) {
    if (result != LZMA_OK && result != LZMA_STREAM_END) {
      throw Error("xz compression failed with liblzma's code {}; if memory is short, lower --jobs",
                  static_cast<int>(result));
    }
    return result;
  }

  lzma_ret advance(lzma_action action) {
    throwIfInterrupted();
    stream_.next_out = reinterpret_cast<uint8_t*>(buffer_.data());
    stream_.avail_out = buffer_.size();
    const lzma_ret result = check(lzma_code(&stream_, action));
    output_.write({buffer_.data(), buffer_.size() - stream_.avail_out});
    return result;
  }

  const File& output_;
  lzma_stream stream_ = LZMA_STREAM_INIT;
  std::string buffer_ = std::string(kBufferSize, '\0');
};

class ZstdCompressor : public Compressor {
 public:
  ZstdCompressor(const File& output, unsigned threads) : output_(output) {
    check(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 9));
    check(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1));
    // Any number of workers above zero gives the same bytes.
    check(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_nbWorkers, static_cast<int>(threads)));
  }

  void write(std::string_view bytes) override {
    for (ZSTD_inBuffer input{bytes.data(), bytes.size(), 0}; input.pos < input.size;) {
      advance(input, ZSTD_e_continue);
    }
  }

  void finish() override {
    for (ZSTD_inBuffer nothing{}; advance(nothing, ZSTD_e_end) != 0;) {
    }
  }

 private:
  static size_t check(size_t result) {
    if (ZSTD_isError(result) != 0) {
      throw Error("zstd compression failed: {}", ZSTD_getErrorName(result));
    }
    return result;
  }

  size_t advance(ZSTD_inBuffer& input, ZSTD_EndDirective directive) {
    ZSTD_outBuffer made{buffer_.data(), buffer_.size(), 0};
    const size_t pending = check(ZSTD_compressStream2(context_.get(), &made, &input, directive));
    output_.write({buffer_.data(), made.pos});
    return pending;
  }

  const File& output_;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::string buffer_ = std::string(kBufferSize, '\0');
};

template <typename Kind>
std::unique_ptr<Compressor> open(const File& output, unsigned threads) {
  return std::make_unique<Kind>(output, threads);
}

}  // namespace

const std::vector<Compression>& compressions() {
  static const std::vector<Compression> all = {
      {"bz2", open<Bzip2Compressor>, "lbzip2", [] { return split(outputOf({{"lbzip2", "--version"}}), '\n').at(0); }},
      {"gz", open<GzipCompressor>, "libdeflate", [] { return std::string(LIBDEFLATE_VERSION_STRING); }},
      {"xz", open<XzCompressor>, "liblzma", [] { return std::string(lzma_version_string()); }},
      {"zst", open<ZstdCompressor>, "libzstd", [] { return std::string(ZSTD_versionString()); }},
  };
  return all;
}

const Compression& compressionNamed(std::string_view extension) {
  const auto found = std::ranges::find(compressions(), extension, &Compression::extension);
  if (found == compressions().end()) {
    throw Error("there is no compression named '{}'", extension);
  }
  return *found;
}

// outputOf() would drop a last byte that happens to be a newline.
void writeGzipped(const fs::path& path, std::string_view text) {
  const Outcome outcome =
      capture({.arguments = {"gzip", "--best", "--no-name"}, .environment = {{"PATH", "/usr/bin:/bin"}}}, text);
  if (outcome.status != 0) {
    throw Error("cannot write {}: gzip failed with status {}. {}", path.native(), outcome.status, trim(outcome.errors));
  }
  writeFile(path, outcome.output);
}

}  // namespace berth::release
