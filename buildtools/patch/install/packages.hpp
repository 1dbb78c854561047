#pragma once

#include "buildtools/patch/install/plan.hpp"

// Where patches meet the package manager, whose scriptlets call patchinstall before and after it replaces files.
namespace berth::patch {

// Throws, and names them, if installed patches have fixes that are not among a package's.
void requireFixesKept(const Situation& situation, const std::vector<std::string>& packageFixes);

// Once packages have replaced every patched file, or the last package is to go: takes every patch off the record, and
// removes its backups and what it added and no package has taken over. Settings stay. Returns the builds.
std::vector<std::string> retirePatches(const Tree& tree, bool isLastPackage);

}  // namespace berth::patch
