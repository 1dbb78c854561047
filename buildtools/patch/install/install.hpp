#pragma once

#include "buildtools/patch/format/patch_file.hpp"
#include "buildtools/patch/install/plan.hpp"

namespace berth::patch {

// Both change nothing, and throw with every reason for a refusal.

// The plan points into `patch`. `signer` is for the history.
Plan planInstall(const Patch& patch, const std::string& signer, Situation& situation, bool withSettings);

Plan planRollback(const std::string& build, Situation& situation);
// Takes a patch off the record, and leaves its files as they are.
Plan planForgetting(const std::string& build, const Situation& situation);

}  // namespace berth::patch
