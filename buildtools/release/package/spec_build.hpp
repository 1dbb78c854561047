#pragma once

#include "buildtools/release/package/package_job.hpp"
#include "buildtools/release/run/progress.hpp"

namespace berth::release {

// Both run rpmbuild on the project's own spec, as the tarball holds it.
std::vector<fs::path> buildRpmsFromSpec(const PackageJob& job, const Log& log);
std::vector<fs::path> buildSourceRpm(const PackageJob& job, const Log& log);

}  // namespace berth::release
