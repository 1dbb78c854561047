#pragma once

#include <string>
#include <string_view>

#include "buildtools/release/project/version.hpp"

namespace berth::release {

// The spec, set to build one tarball: Version, Release, the first Source and a blank Name in the preamble, and the
// folder of the first %setup in %prep. Text that is no RPM spec comes back as it is.
std::string stampSpec(std::string_view spec, const std::string& name, const Version& version,
                      const std::string& tarball);

// Whether it ends in a %changelog with nothing in it.
bool wantsChangelog(std::string_view spec);

// Text that a spec shows as it is.
std::string asSpecText(std::string_view text);

}  // namespace berth::release
