#pragma once

#include "buildtools/release/run/progress.hpp"
#include "buildtools/release/sign/signing_key.hpp"
#include "buildtools/release/site/site.hpp"

namespace berth::release {

// Fills the site's new edition with all that follows from `catalogue`. The parts of its new builds are there already.
void writeEdition(Catalogue catalogue, const Site& site, const SigningKey& key, const Log& log);

}  // namespace berth::release
