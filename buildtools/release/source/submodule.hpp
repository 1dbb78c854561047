#pragma once

#include <string>

#include "buildtools/release/git/sealed_repository.hpp"

namespace berth::release {

struct Submodule {
  std::string path;      // in its superproject
  std::string fullPath;  // in the top project
  std::string commit;
};

// A repository that holds the pinned commit. A checkout has to have it already. For a bare repository, which is also
// what a URL becomes, it is cloned into `cloneFolder`.
Repository findSubmodule(const SealedRepository& superproject, const std::string& superCommit,
                         const Submodule& submodule, const fs::path& cloneFolder);

}  // namespace berth::release
