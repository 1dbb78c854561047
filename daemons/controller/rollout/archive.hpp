#pragma once

#include "daemons/store/records.hpp"

namespace berth::controller {

// The patches that the cluster has been given, and what became of each.
class PatchArchive {
 public:
  explicit PatchArchive(Records& records);

  void savePiece(const PatchPiece& piece);
  // Empty if it is not there.
  [[nodiscard]] std::string loadPiece(const std::string& id, uint32_t number) const;
  // Unless the ledger needs them.
  void dropPieces(const PatchTask& task);

  // It replaces any entry for its build; a repeat keeps its place in the order. Patches that are not among `installed`
  // any longer go.
  void note(const Rollout& rollout, const Words& installed);

  // What a daemon has to do to be like the controller, in that order.
  [[nodiscard]] std::vector<Rollout> owedBy(const Build& daemon, const Build& controller) const;

 private:
  Records& records_;
  Ledger ledger_;
};

}  // namespace berth::controller
