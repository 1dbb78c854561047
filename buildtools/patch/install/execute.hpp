#pragma once

#include "buildtools/patch/install/plan.hpp"
#include "common/error.hpp"

// A transaction writes the journal, stages every new file and links every old one into a store, syncs all that, and
// only then renames. It counts as done once the history has it. Until then, recovery undoes it; after, only tidies up.
namespace berth::patch {

// The tree may be partly patched, until a recovery works.
class NeedsRecovery : public Error {
 public:
  using Error::Error;
};

// On a failure it undoes what it did, and throws.
void execute(const Tree& tree, const Plan& plan);

bool isInterrupted(const Tree& tree);

// Returns what it did, for the user; empty if there was nothing to do.
std::string recover(const Tree& tree);

// Removes the backups of these transactions, and marks them in the history.
void prune(const Tree& tree, const std::set<uint64_t>& numbers);

}  // namespace berth::patch
