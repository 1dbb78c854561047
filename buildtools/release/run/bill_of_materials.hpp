#pragma once

#include <map>

#include "buildtools/release/package/package_job.hpp"
#include "buildtools/release/run/artifact.hpp"

namespace berth::release {

// An SPDX 2.3 document in JSON: the project, each file that the build made of it, what each package requires, and the
// build host's packages whose headers or static libraries went in, which are `ingredients`.
std::string billOfMaterials(const PackageJob& job, const std::vector<Artifact>& artifacts,
                            const std::map<std::string, std::string>& ingredients);

}  // namespace berth::release
