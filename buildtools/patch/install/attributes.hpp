#pragma once

#include "buildtools/patch/install/plan.hpp"

namespace berth::patch {

// What a new file at `path` starts with, but for its mode.
Attributes newAttributes(const std::string& path, const Situation& situation);

// What the change leaves as it was stays as the site has it in `base`.
Attributes attributesAfter(const Change& change, const State& base, const Situation& situation, Objections& objections);

}  // namespace berth::patch
