#pragma once

#include <string>
#include <vector>

#include "buildtools/release/project/version.hpp"

namespace berth::release {

// The version after `current`, always above it. `words` is one of major, minor, micro, pre, rc, final and rebuild,
// or one of the first three followed by pre or rc.
Version bumpVersion(const Version& current, const std::vector<std::string>& words);

}  // namespace berth::release
