#pragma once

#include <string>

#include "buildtools/release/source/tree.hpp"
#include "common/file.hpp"

namespace berth::release {

// Visits a tar stream, compressed or not, with its paths as they are stored. Refuses devices and the like, and more
// than a million entries or 32 GiB. `origin` names the stream in errors.
void readTar(const File& input, const std::string& origin, const Visitor& visitor);

}  // namespace berth::release
