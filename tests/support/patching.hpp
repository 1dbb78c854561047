#pragma once

#include "buildtools/patch/tree/disk.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {

// A line for each path but the state folder's: content, mode, owner, attributes, hard links and perhaps time.
std::string describeTree(const patch::Disk& disk, bool withTimes);

// Patches are made from old/ to new/, and installed in top/.
class Patching : public Scratch {
 protected:
  // Fills old/ and new/ with a change of every kind, and copies old/ to top/.
  void makeTrees() const;
  void copyTree(const std::string& from, const std::string& to) const;
  [[nodiscard]] std::string tree(const std::string& folder, bool withTimes = false) const;

  // NOLINTBEGIN(modernize-use-nodiscard): these often run for their effect
  // Makes BUILD.patch, with fix id FBUILD. `more` is added to its description.
  std::string makePatch(int build, const std::string& from = "old", const std::string& to = "new",
                        const std::string& more = "", const Arguments& options = {}) const;
  // Both have to succeed. patchinstall gets --silent and --allow-unsigned.
  std::string patchinstall(const Arguments& arguments) const;
  std::string pversions(const Arguments& arguments = {}) const;
  // NOLINTEND(modernize-use-nodiscard)
  // patchinstall has to refuse with status 1, and leave top/ as it was. Returns its message.
  [[nodiscard]] std::string refused(const Arguments& arguments) const;

  // patchinstall or pversions, for top/.
  [[nodiscard]] Arguments program(const std::string& name) const {
    return {berthBuild().parent_path() / name, "--top", at("top")};
  }
};

}  // namespace berth::test
