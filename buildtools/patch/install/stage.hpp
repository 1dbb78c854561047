#pragma once

#include "buildtools/patch/install/plan.hpp"

namespace berth::patch {

// Makes every new file in a store on its own file system, links every old one there, and syncs them. The tree itself
// does not change.
void stage(const Tree& tree, const Plan& plan);

}  // namespace berth::patch
