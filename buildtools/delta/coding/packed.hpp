#pragma once

#include "buildtools/delta/coding/content.hpp"

namespace berth::delta {

// The literals, and perhaps the edits, as streams that go through stock compressors.
std::string packContent(const Content& content, bool withEdits);

// Puts the literals in the output. With the edits, it fills in the copies too.
void unpackContent(View packed, const Content& content, bool withEdits);

}  // namespace berth::delta
