#include "buildtools/delta/coding/compressors.hpp"

#include <bzlib.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "common/interrupt.hpp"

namespace berth::delta {
namespace {

enum class Compressor : uint8_t { kZstd, kLzma, kBzip2 };

constexpr size_t kSampleSize = size_t{96} << 10;
// Where nothing is gained, the fastest level does.
constexpr int kZstdLevel = 3;

struct LzmaFilters {
  lzma_options_lzma options{};
  std::array<lzma_filter, 2> chain = {{{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, nullptr}}};

  // The writer needs eleven times the dictionary.
  explicit LzmaFilters(size_t size) {
    lzma_lzma_preset(&options, 6);
    options.dict_size =
        static_cast<uint32_t>(std::clamp<size_t>(std::min(size, (size / 4) + (1 << 20)), 4096, 64 << 20));
    options.pb = 0;
  }
};

void requireWorked(bool worked) {
  if (!worked) {
    throw Error("cannot compress a delta: out of memory");
  }
}

std::string compressWith(Compressor compressor, View bytes) {
  throwIfInterrupted();
  if (compressor == Compressor::kZstd) {
    return static_cast<char>(compressor) + compressAgainst({}, bytes, kZstdLevel);
  }
  std::string result(bytes.size() + (bytes.size() / 64) + 1024, static_cast<char>(compressor));
  size_t size = 1;
  if (compressor == Compressor::kLzma) {
    requireWorked(lzma_raw_buffer_encode(LzmaFilters(bytes.size()).chain.data(), nullptr, bytes.data(), bytes.size(),
                                         bytesOf(result).data(), &size, result.size()) == LZMA_OK);
  } else {
    auto room = static_cast<unsigned>(result.size() - 1);
    requireWorked(BZ2_bzBuffToBuffCompress(result.data() + 1, &room, const_cast<char*>(textOf(bytes).data()),
                                           static_cast<unsigned>(bytes.size()), 9, 0, 0) == BZ_OK);
    size += room;
  }
  result.resize(size);
  result.shrink_to_fit();
  return result;
}

struct Trial {
  Compressor compressor = Compressor::kZstd;
  size_t size = 0;
};

Trial tryOnSample(View bytes) {
  constexpr size_t kPieces = 6;
  std::string sample(textOf(bytes.first(bytes.size() <= kSampleSize ? bytes.size() : 0)));
  for (size_t piece = 0; piece < kPieces && bytes.size() > kSampleSize; ++piece) {
    sample += textOf(bytes.subspan(bytes.size() / kPieces * piece, kSampleSize / kPieces));
  }
  Trial best{.size = compressWith(Compressor::kZstd, viewOf(sample)).size()};
  for (const Compressor compressor : {Compressor::kLzma, Compressor::kBzip2}) {
    // A slower reader has to be worth it.
    if (const size_t size = bytes.empty() ? best.size : compressWith(compressor, viewOf(sample)).size();
        size + (size / 64) < best.size) {
      best = {compressor, size};
    }
  }
  best.size = best.size * bytes.size() / std::max<size_t>(sample.size(), 1);
  return best;
}

}  // namespace

size_t estimateCompressed(View bytes) { return tryOnSample(bytes).size; }

// A sample cannot show repeats that lie far apart, or what bzip2 gains from its large blocks. The quick compressors
// get the whole input, unless they were far behind.
std::string compressBest(View bytes) {
  const Trial trial = tryOnSample(bytes);
  std::string best = compressWith(Compressor::kZstd, bytes);
  const auto consider = [&](Compressor compressor) {
    if (std::string result = compressWith(compressor, bytes); result.size() + (result.size() / 64) < best.size()) {
      best = std::move(result);
    }
  };
  if (trial.compressor == Compressor::kLzma) {
    consider(Compressor::kLzma);
  }
  if (trial.compressor != Compressor::kZstd) {
    consider(Compressor::kBzip2);
  }
  return best;
}

void decompress(View compressed, Bytes output) {
  requireSound(!compressed.empty() && compressed[0] <= static_cast<uint8_t>(Compressor::kBzip2));
  const auto compressor = static_cast<Compressor>(compressed[0]);
  const View input = compressed.subspan(1);
  if (compressor == Compressor::kZstd) {
    decompressAgainst({}, input, output);
  } else if (compressor == Compressor::kLzma) {
    size_t read = 0;
    size_t written = 0;
    requireSound(lzma_raw_buffer_decode(LzmaFilters(output.size()).chain.data(), nullptr, input.data(), &read,
                                        input.size(), output.data(), &written, output.size()) == LZMA_OK &&
                 written == output.size());
  } else {
    auto written = static_cast<unsigned>(output.size());
    requireSound(BZ2_bzBuffToBuffDecompress(reinterpret_cast<char*>(output.data()), &written,
                                            const_cast<char*>(textOf(input).data()),
                                            static_cast<unsigned>(input.size()), 0, 0) == BZ_OK &&
                 written == output.size());
  }
}

std::string compressAgainst(View old, View bytes, int level) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  requireWorked(context != nullptr);
  const auto set = [&](ZSTD_cParameter parameter, int value) {
    ZSTD_CCtx_setParameter(context.get(), parameter, value);
  };
  const size_t larger = std::max(old.size(), bytes.size());
  set(ZSTD_c_compressionLevel, level);
  set(ZSTD_c_contentSizeFlag, 0);
  set(ZSTD_c_windowLog, std::clamp(static_cast<int>(std::bit_width(old.size() + bytes.size())), 10, 31));
  set(ZSTD_c_enableLongDistanceMatching, larger > (1 << 20) ? 1 : 0);
  if (level >= 19 && larger > (1 << 19)) {
    // The level's own tables would take more memory than a delta may.
    const int tableLog = std::min(static_cast<int>(std::bit_width((6 * larger) + (14 << 20))) - 3, 24);
    set(ZSTD_c_chainLog, tableLog);
    set(ZSTD_c_hashLog, tableLog - 2);
  }
  ZSTD_CCtx_refPrefix(context.get(), old.data(), old.size());
  std::string result(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size = ZSTD_compress2(context.get(), result.data(), result.size(), bytes.data(), bytes.size());
  requireWorked(ZSTD_isError(size) == 0);
  result.resize(size);
  result.shrink_to_fit();
  return result;
}

void decompressAgainst(View old, View compressed, Bytes output) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  requireWorked(context != nullptr);
  ZSTD_DCtx_refPrefix(context.get(), old.data(), old.size());
  requireSound(ZSTD_decompressDCtx(context.get(), output.data(), output.size(), compressed.data(), compressed.size()) ==
               output.size());
}

}  // namespace berth::delta
