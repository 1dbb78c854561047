#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace berth::release {

// What --with, --without and --rpmmacros ask of the package builds.
struct BuildOptions {
  // The macro file's %_with_X and %_without_X lines, overridden by the command line.
  std::map<std::string, bool> switches;
  std::optional<std::string> rpmMacros;
  std::string rpmMacrosName;

  static BuildOptions read(const std::vector<std::string>& with, const std::vector<std::string>& without,
                           const std::optional<std::string>& macroFile);
};

}  // namespace berth::release
