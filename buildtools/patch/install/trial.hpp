#pragma once

#include "buildtools/patch/tree/tree.hpp"

// A patch on trial goes again unless it is confirmed. The patchinstall that installed it holds the tree's lock until
// then, so whoever gets the lock and finds a trial knows that it was abandoned.
namespace berth::patch {

// Before the install. Also leaves a copy of this program, in case the patch breaks the tree's own.
void beginTrial(const Tree& tree, const std::string& build);
void confirmTrial(const Tree& tree);
// Returns what it did, for the user; empty if there is no trial.
std::string undoTrial(const Tree& tree);

// Empty if there is none.
std::string buildOnTrial(const Tree& tree);

}  // namespace berth::patch
