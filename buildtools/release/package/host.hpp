#pragma once

#include <map>

#include "buildtools/release/package/build_environment.hpp"

// What the distribution that builds the packages is, and has.
namespace berth::release {

// ID and the first number of VERSION_ID from os-release(5), as in debian12 or rocky9. Ubuntu keeps both numbers.
std::string hostDistribution();
// As in x86_64.
std::string hostArchitecture();

// CFLAGS, CXXFLAGS, FFLAGS, CPPFLAGS and LDFLAGS, as the distribution builds its own packages.
Environment distributionFlags(const BuildEnvironment& environment);

// The version of each installed package that holds any of these files, by its name.
std::map<std::string, std::string> packagesHolding(const std::vector<std::string>& files,
                                                   const BuildEnvironment& environment);

}  // namespace berth::release
