#pragma once

#include <string>
#include <vector>

#include "buildtools/release/git/blob_reader.hpp"
#include "buildtools/release/git/sealed_repository.hpp"
#include "buildtools/release/source/tree.hpp"

namespace berth::release {

// Exactly what `git archive` gives for a commit, and sooner. git evaluates the attributes, and exports the files that
// they convert; those that ship as they are stored come from a BlobReader.
class CommitExport : public Tree {
 public:
  CommitExport(SealedRepository repository, std::string commit);

  [[nodiscard]] const SealedRepository& repository() const { return repository_; }
  [[nodiscard]] const std::string& commit() const { return commit_; }
  // The pinned commit, if `path` is a submodule. It is visited as an empty folder.
  [[nodiscard]] std::optional<std::string> submoduleAt(const std::string& path) const;

  [[nodiscard]] std::vector<std::string> paths() const override;
  void visit(const Visitor& visitor) override;

 private:
  struct Item {
    Entry entry;
    std::string id;  // empty for a plain folder
    bool needsGit = false;
  };

  void listItems();
  void addItem(std::string_view record, bool isConverted);
  void visitStored(const Item& item, const Visitor& visitor);
  void visitThroughGit(const std::vector<std::string>& paths, const Visitor& visitor) const;

  SealedRepository repository_;
  std::string commit_;
  BlobReader reader_;
  std::vector<Item> items_;
  std::map<std::string, std::string> submodules_;
};

}  // namespace berth::release
