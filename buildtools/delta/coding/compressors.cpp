#include "buildtools/delta/coding/compressors.hpp"

#include <bzlib.h>
#include <lzma.h>
#include <malloc.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "common/interrupt.hpp"

namespace berth::delta {
namespace {

enum class Compressor : uint8_t { kZstd, kLzma, kBzip2 };

constexpr size_t kSampleSize = size_t{96} << 10;
constexpr size_t kPresetLimit = size_t{16} << 20;
// Where nothing is gained, the fastest level does.
constexpr int kZstdLevel = 3;

struct LzmaFilters {
  lzma_options_lzma options{};
  std::array<lzma_filter, 2> chain = {{{LZMA_FILTER_LZMA2, &options}, {LZMA_VLI_UNKNOWN, nullptr}}};

  // Hash chains take in the old file many times faster than trees, and in less memory.
  LzmaFilters(View old, size_t size) {
    old = old.size() <= kPresetLimit ? old : View();
    lzma_lzma_preset(&options, 6);
    options.preset_dict = old.empty() ? nullptr : old.data();
    options.preset_dict_size = static_cast<uint32_t>(old.size());
    options.dict_size =
        static_cast<uint32_t>(std::clamp<size_t>(old.size() + std::min(size, (size / 8) + (1 << 20)), 4096, 64 << 20));
    options.mf = LZMA_MF_HC4;
    options.depth = 32;
    options.pb = 0;
  }
};

void requireWorked(bool worked) {
  if (!worked) {
    throw Error("cannot compress a delta: out of memory");
  }
}

std::string compressWith(Compressor compressor, View bytes, View old = {}) {
  throwIfInterrupted();
  if (compressor == Compressor::kZstd) {
    return static_cast<char>(compressor) + compressAgainst({}, bytes, kZstdLevel);
  }
  std::string result(bytes.size() + (bytes.size() / 64) + 1024, static_cast<char>(compressor));
  size_t size = 1;
  if (compressor == Compressor::kLzma) {
    requireWorked(lzma_raw_buffer_encode(LzmaFilters(old, bytes.size()).chain.data(), nullptr, bytes.data(),
                                         bytes.size(), bytesOf(result).data(), &size, result.size()) == LZMA_OK);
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

// A sample cannot show repeats that lie far apart, or what bzip2 gains from its large blocks. So all
// but LZMA2, which is slow, get the whole input.
std::string compressBest(View old, View bytes) {
  const Trial trial = tryOnSample(bytes);
  std::string best = compressWith(Compressor::kZstd, bytes);
  ::malloc_trim(0);  // what the search has freed would count towards the peak
  const auto consider = [&](Compressor compressor) {
    if (std::string result = compressWith(compressor, bytes, old); result.size() + (result.size() / 64) < best.size()) {
      best = std::move(result);
    }
  };
  const bool isCompressible = std::min(trial.size, best.size()) < bytes.size() - (bytes.size() / 32);
  if (isCompressible && (trial.compressor == Compressor::kLzma || !old.empty())) {
    consider(Compressor::kLzma);
  }
  if (isCompressible) {
    consider(Compressor::kBzip2);
  }
  return best;
}

void decompress(View old, View compressed, Bytes output) {
  requireSound(!compressed.empty() && compressed[0] <= static_cast<uint8_t>(Compressor::kBzip2));
  const auto compressor = static_cast<Compressor>(compressed[0]);
  const View input = compressed.subspan(1);
  if (compressor == Compressor::kZstd) {
    decompressAgainst({}, input, output);
  } else if (compressor == Compressor::kLzma) {
    size_t read = 0;
    size_t written = 0;
    requireSound(lzma_raw_buffer_decode(LzmaFilters(old, output.size()).chain.data(), nullptr, input.data(), &read,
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
  set(ZSTD_c_windowLog, std::clamp(std::bit_width(old.size() + bytes.size()), 10, 31));
  set(ZSTD_c_enableLongDistanceMatching, larger > (1 << 20) ? 1 : 0);
  if (level >= 19 && larger > (1 << 17)) {
    ::malloc_trim(0);
    // The level's own tables would take more memory than a delta may.
    const int tableLog = std::min(std::bit_width((2 * larger) + (4 << 20)) - 1, 24);
    set(ZSTD_c_chainLog, tableLog);
    set(ZSTD_c_hashLog, tableLog - 3);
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
