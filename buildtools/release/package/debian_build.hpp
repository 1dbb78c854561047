#pragma once

#include <array>

#include "buildtools/release/package/package_job.hpp"
#include "buildtools/release/run/progress.hpp"

namespace berth::release {

// Where a project may keep its Debian packaging, in the order in which they count.
inline constexpr std::array kDebianFolders = {"debian", "deb"};

// Both use the project's own packaging, with a changelog entry for the built version on top.
std::vector<fs::path> buildDebsFromDebianFolder(const PackageJob& job, const Log& log);
// The .dsc and the files that it lists.
std::vector<fs::path> buildDebianSource(const PackageJob& job, const Log& log);

}  // namespace berth::release
