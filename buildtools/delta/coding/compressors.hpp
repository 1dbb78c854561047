#pragma once

#include "buildtools/delta/bytes.hpp"

// The stock compressors. The reader always knows the size of what it gets back.
namespace berth::delta {

// With whichever of zstd, LZMA2 and bzip2 does best. The first byte says which. LZMA2 may refer to `old`.
std::string compressBest(View old, View bytes);
size_t estimateCompressed(View bytes);
void decompress(View old, View compressed, Bytes output);

// With zstd, which may refer to `old`.
std::string compressAgainst(View old, View bytes, int level);
void decompressAgainst(View old, View compressed, Bytes output);

}  // namespace berth::delta
