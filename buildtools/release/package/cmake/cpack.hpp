#pragma once

#include "buildtools/release/package/cmake/cmake_build.hpp"

namespace berth::release {

// Both run CPack once for each installed component, in parallel, with the project's own CPACK_* settings and with
// those that make up for CPack's faults.
std::vector<fs::path> packRpms(const PackageJob& job, const CMakeBuild& build, const Log& log);
std::vector<fs::path> packDebs(const PackageJob& job, const CMakeBuild& build, const Log& log);

}  // namespace berth::release
