#pragma once

#include "buildtools/release/package/build_environment.hpp"
#include "buildtools/release/source/selection.hpp"

namespace berth::release {

// Replaces the selection's tree with a patched copy, which is the dry run too: a failure changes nothing else.
// In that copy, the series is empty and `applied` beside it has the names, so that no later build from the tarball
// applies them again.
void applySitePatches(Selection& selection, const BuildEnvironment& environment);

}  // namespace berth::release
