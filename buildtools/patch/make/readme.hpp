#pragma once

#include "buildtools/patch/format/manifest.hpp"

namespace berth::patch {

// The text that ships in a patch and beside it.
std::string readmeFor(const Manifest& manifest);

}  // namespace berth::patch
