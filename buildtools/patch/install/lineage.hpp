#pragma once

#include "buildtools/patch/install/plan.hpp"

namespace berth::patch {

// How a patch stands to those that are installed.
class Lineage {
 public:
  Lineage(const Manifest& manifest, const Situation& situation);

  // Also through a patch that is itself superseded.
  [[nodiscard]] bool supersedes(const Event& earlier) const { return superseded_.contains(earlier.number); }
  // A cumulative patch is made either on top of one that it supersedes, or in its place, from the tree before it.
  [[nodiscard]] bool replaces(const Event& earlier) const { return replaced_.contains(earlier.number); }
  // False if only a file that both start from says so. What else the patch's tree holds is then unknown.
  [[nodiscard]] bool isSureOf(const Event& replaced) const { return !guessed_.contains(replaced.number); }

 private:
  void findReplaced(const Manifest& manifest, const Situation& situation, const std::set<uint64_t>& beneath);

  std::set<uint64_t> superseded_;
  std::set<uint64_t> replaced_;
  std::set<uint64_t> guessed_;
};

// Why the patch need not be installed; empty if it has to be. Throws if it is installed but its files have changed.
std::string whyNeedless(const Manifest& manifest, const std::string& manifestHash, const Situation& situation);

// Whether a path is as it was before `patch`, or before an earlier patch that changed it.
bool isAsBefore(const Situation& situation, const Event& patch, const std::string& path);
// Whether the patch is on record but all its files are as before, as after a reinstall of the product.
bool isPutBack(const Situation& situation, const Event& patch);

}  // namespace berth::patch
