#pragma once

#include "buildtools/release/package/build_environment.hpp"
#include "buildtools/release/package/build_options.hpp"
#include "buildtools/release/project/project.hpp"
#include "buildtools/release/tarball/tarball.hpp"

namespace berth::release {

// What every package build starts from. Packages are made from the finished tarball, so they hold what it holds.
struct PackageJob {
  const Project& project;
  const Tarball& tarball;
  const BuildOptions& options;
  const BuildEnvironment& environment;
  fs::path tarballPath;
};

// The files in `folder` that end in `extension`, sorted. Throws if there are none.
std::vector<fs::path> packagesIn(const fs::path& folder, std::string_view extension);

}  // namespace berth::release
