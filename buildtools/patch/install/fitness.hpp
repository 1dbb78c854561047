#pragma once

#include "buildtools/patch/install/plan.hpp"

namespace berth::patch {

// Checks the product, version and platform, and the other patches that this one needs or clashes with. For a full
// patch, which has no hashes to go by, also the libraries, prefix, build options and site patches.
void checkFitness(const Manifest& manifest, const Situation& situation, Objections& objections);

}  // namespace berth::patch
