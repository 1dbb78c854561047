#include "buildtools/patch/install/trial.hpp"

#include <algorithm>

#include "buildtools/patch/install/execute.hpp"
#include "buildtools/patch/install/install.hpp"
#include "common/install_tree.hpp"
#include "common/mapped_file.hpp"
#include "common/text.hpp"

namespace berth::patch {

void beginTrial(const Tree& tree, const std::string& build) {
  tree.writeState(kRescueFile, MappedFile("/proc/self/exe").bytes(), 0755);
  tree.writeState(kTrialFile, build + "\n");
}

void confirmTrial(const Tree& tree) {
  tree.disk().remove(tree.statePath(kTrialFile));
  tree.disk().sync({tree.statePath()});
  tree.disk().remove(tree.statePath(kRescueFile));
}

std::string undoTrial(const Tree& tree) {
  const std::string build = buildOnTrial(tree);
  if (build.empty()) {
    return "";
  }
  if (Situation situation(tree);
      std::ranges::any_of(situation.installed(), [&](const Event& patch) { return patch.fix.build == build; })) {
    execute(tree, planRollback(build, situation));
  }
  confirmTrial(tree);
  return fmt::format("Rolled back build {}, which was on trial and was not confirmed.", build);
}

std::string buildOnTrial(const Tree& tree) { return std::string(trim(tree.readState(kTrialFile).value_or(""))); }

}  // namespace berth::patch
