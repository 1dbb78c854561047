#pragma once

#include "common/file.hpp"

namespace berth {

// The program in which plugins run.
fs::path pluginRunner();

// Berth's own, sorted. None where the runner is not installed.
std::vector<fs::path> ownPlugins();

// The file for a setting such as acct_gather_energy/rapl, from the site's folder, if it names one, or else Berth's.
// Throws if there is none.
fs::path findPlugin(const std::string& setting, const fs::path& siteFolder);

}  // namespace berth
