#pragma once

#include "buildtools/delta/coding/byte_model.hpp"
#include "buildtools/delta/match/alignment.hpp"

namespace berth::delta {

// From this size on, a file's delta has to be quick to make and to apply.
constexpr size_t kLargeSize = 1'000'000;

// A texture holds from its start in the old file up to the next one's. The first starts at 0.
struct Region {
  size_t start = 0;
  Texture texture = Texture::kData;
};

struct Content {
  View old;
  View wanted;   // when reading, the same bytes as `output`
  Bytes output;  // empty when writing
  const Alignment& alignment;
  const std::vector<Region>& regions;
  bool shunsModels = false;  // the maker's choice
};

// Writes or reads the edits and literals. The models make them smallest, but are slow, so when there are too many for
// the applier's time, the literals, or both, go through a stock compressor. That part is `packed`.
void codeContent(Coder& coder, const Content& content, std::string& packed);

}  // namespace berth::delta
