#include "daemons/controller/rollout/archive.hpp"

#include <algorithm>

#include "common/error.hpp"

namespace berth::controller {
namespace {

constexpr std::string_view kLedgerFacts = "patches";

// Facts are loaded by their kind, so each piece is a kind.
std::string kindOf(const std::string& id, uint32_t number) { return fmt::format("patch {} {}", id, number); }

// A tree that was never patched gives its programs' version, which may have the mark of a snapshot or a site.
bool isBuildOf(const std::string& version, const std::string& release) {
  return version == release || version.starts_with(release + '.') || version.starts_with(release + '~');
}

}  // namespace

PatchArchive::PatchArchive(Records& records) : records_(records) {
  try {
    ledger_ = decode<Ledger>(records.loadFacts(kLedgerFacts)[""]);
  } catch (const Error&) {
    ledger_ = {};  // no host catches up, and `pversions --cluster` shows the drift
  }
}

void PatchArchive::savePiece(const PatchPiece& piece) {
  records_.saveFact(kindOf(piece.id, piece.number), "", piece.bytes);
}

std::string PatchArchive::loadPiece(const std::string& id, uint32_t number) const {
  return std::move(records_.loadFacts(kindOf(id, number))[""]);
}

void PatchArchive::dropPieces(const PatchTask& task) {
  if (std::ranges::none_of(ledger_.entries, [&](const Rollout& entry) { return entry.task.id == task.id; })) {
    for (uint32_t number = 0; number < task.pieces; ++number) {
      records_.saveFact(kindOf(task.id, number), "", "");
    }
  }
}

void PatchArchive::note(const Rollout& rollout, const Words& installed) {
  const Rollout noted{.task = rollout.task, .timeout = rollout.timeout, .prober = rollout.prober};
  std::vector<PatchTask> gone;
  std::vector<Rollout> entries;
  bool isRepeated = false;
  for (const Rollout& entry : ledger_.entries) {
    const bool isSameBuild = entry.task.build == noted.task.build;
    if (!isSameBuild && (entry.task.isRollback || has(installed, entry.task))) {
      entries.push_back(entry);
      continue;
    }
    gone.push_back(entry.task);
    if (isSameBuild && entry.task.isRollback == noted.task.isRollback) {
      entries.emplace_back(noted).task.withSettings |= entry.task.withSettings;
      isRepeated = true;
    }
  }
  if (!isRepeated) {
    entries.push_back(noted);
  }
  ledger_.entries = std::move(entries);
  records_.saveFact(kLedgerFacts, "", encode(ledger_));
  for (const PatchTask& task : gone) {
    dropPieces(task);
  }
}

// The controller's own tree has the last word, since an admin or a package may have changed it since.
std::vector<Rollout> PatchArchive::owedBy(const Build& daemon, const Build& controller) const {
  std::vector<Rollout> owed;
  std::ranges::copy_if(ledger_.entries, std::back_inserter(owed), [&](const Rollout& entry) {
    const bool isWanted = !entry.task.isRollback;
    return has(controller.installed, entry.task) == isWanted && has(daemon.running, entry.task) != isWanted &&
           !daemon.base.empty() && (controller.installed.empty() || isBuildOf(daemon.base, controller.base));
  });
  return owed;
}

}  // namespace berth::controller
