#pragma once

#include <map>
#include <memory>

#include "buildtools/release/source/commit_export.hpp"

namespace berth::release {

// A commit's export, with each submodule at its pinned commit. Refuses Git LFS pointers.
class CommitTree : public Tree {
 public:
  // `scratch` is a folder of this tree's own. `prefix` is a submodule's path in the top project, with a slash.
  CommitTree(SealedRepository repository, std::string commit, fs::path scratch, std::string prefix = {});

  [[nodiscard]] std::vector<std::string> paths() const override { return export_.paths(); }
  void visit(const Visitor& visitor) override;

 private:
  Tree& submodule(const std::string& path, const std::string& pinned);

  CommitExport export_;
  fs::path scratch_;
  std::string prefix_;
  std::map<std::string, std::unique_ptr<Tree>> submodules_;
};

}  // namespace berth::release
