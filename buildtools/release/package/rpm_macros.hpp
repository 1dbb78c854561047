#pragma once

#include "buildtools/release/package/package_job.hpp"

namespace berth::release {

// Writes the build's ~/.rpmmacros, which CPack's rpmbuild reads too: what makes an RPM reproducible, systemd's macros
// where the host lacks them, then the user's --rpmmacros, then what keeps rpm inside the work folder.
void writeRpmMacros(const PackageJob& job);

std::string expandRpmMacros(const BuildEnvironment& environment, const std::string& expression);

}  // namespace berth::release
