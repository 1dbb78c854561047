#pragma once

#include "buildtools/patch/tree/transaction.hpp"

// The part of a transaction that changes the tree itself. Both sync what they did.
namespace berth::patch {

// Renames the staged files into place. `folderTimes` are set at the end.
void switchForward(const Tree& tree, const Transaction& transaction, const std::map<std::string, int64_t>& folderTimes);

// Puts back the kept files, however far switchForward(), or an earlier call of this, had come. A file that somebody
// has replaced since stays.
void switchBack(const Tree& tree, const Transaction& transaction);

}  // namespace berth::patch
