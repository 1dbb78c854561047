#pragma once

#include <set>
#include <string>
#include <vector>

#include "buildtools/release/package/build_environment.hpp"

namespace berth::release {

// One CMake install component, installed under a root of its own. It becomes one RPM and one DEB.
struct Component {
  std::string name;
  fs::path root;
  // Absolute paths, as they will be once installed.
  std::vector<std::string> configFiles;
  std::vector<std::string> systemFolders;  // which belong to the distribution, not to this package
  std::set<std::string> linksAgainst;      // components that hold a library that this one loads, or a link's target
  std::set<fs::path> libraryFolders;       // below `root`
};

// Turns freshly installed trees into what packages hold: drops empty components, compresses man pages, and fills in
// the fields above. Refuses a file that is in two components.
void finishComponents(std::vector<Component>& components, const std::string& sysconfdir,
                      const BuildEnvironment& environment);

}  // namespace berth::release
