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

 private:
  std::set<uint64_t> superseded_;
  std::set<uint64_t> replaced_;
};

// Why the patch need not be installed; empty if it has to be. If it is on record but all its files have been put back,
// as by a reinstall of the product, the situation forgets it. Throws if only some have.
std::string whyNeedless(const Manifest& manifest, const std::string& manifestHash, Situation& situation);

}  // namespace berth::patch
