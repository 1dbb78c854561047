#pragma once

#include "buildtools/release/package/package_job.hpp"
#include "buildtools/release/run/progress.hpp"

namespace berth::release {

// Runs dpkg-buildpackage on the project's own debian/, with a changelog entry for the built version on top.
std::vector<fs::path> buildDebsFromDebianFolder(const PackageJob& job, const Log& log);

}  // namespace berth::release
