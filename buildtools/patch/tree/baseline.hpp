#pragma once

#include "buildtools/patch/tree/history.hpp"

namespace berth::patch {

// Before a tree's first patch, records the hashes of all its files but the site's own. A tree that states its
// version keeps that record until the version changes.
void recordBaseline(const Tree& tree);
// For a tree whose files have been replaced. The next patch records a new one.
void forgetBaseline(const Tree& tree);
// For one from which a package has been removed.
void dropMissingFromBaseline(const Tree& tree);

struct Verification {
  size_t checked = 0;
  std::map<std::string, std::string> differences;  // by path
};

// Holds the tree against the baseline with the installed patches on top. Throws if there is no baseline.
Verification verify(const Tree& tree, const std::vector<Event>& installed);

}  // namespace berth::patch
