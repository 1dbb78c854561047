#pragma once

#include "buildtools/release/package/cmake/package_facts.hpp"

namespace berth::release {

// Writes below `root` what Debian's policy wants in every package, unless the component has it: the changelog, the
// copyright file and any lintian overrides.
void writeDebianDocuments(const PackageFacts& facts, const fs::path& root);

}  // namespace berth::release
