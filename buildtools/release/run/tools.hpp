#pragma once

#include <map>
#include <string>

#include "buildtools/release/package/package_job.hpp"
#include "buildtools/release/run/formats.hpp"

namespace berth::release {

// Refuses, before the long steps, what the package tools would fail on.
void requireTools(const Formats& formats, const BuildEnvironment& environment);

// The versions of the programs and libraries that decide a build's bytes.
std::map<std::string, std::string> toolVersions(const Formats& formats, const PackageJob& job);

}  // namespace berth::release
