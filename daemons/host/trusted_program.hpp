#pragma once

#include "common/file.hpp"

namespace berth {

// The controller may not choose what runs as root. So root runs a site's program only if the host's own configuration
// names it, as `local`, or it lies beside that file; and only if root alone can change it. Throws otherwise.
void requireTrusted(const std::string& program, const std::string& local, const fs::path& configFile);

}  // namespace berth
