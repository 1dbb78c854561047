#include "buildtools/release/source/commit_tree.hpp"

#include "buildtools/release/source/submodule.hpp"
#include "common/error.hpp"

namespace berth::release {
namespace {

// The Git LFS specification keeps a pointer below this size.
constexpr uint64_t kLfsPointerLimit = 1024;

void refuseLfsPointer(const std::string& path, std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs.github.com/spec/") && bytes.contains("\noid ")) {
    throw Error("{} is a Git LFS pointer, not the file itself; commit the real file, or mark it export-ignore", path);
  }
}

}  // namespace

CommitTree::CommitTree(SealedRepository repository, std::string commit, fs::path scratch, std::string prefix)
    : export_(std::move(repository), std::move(commit)), scratch_(std::move(scratch)), prefix_(std::move(prefix)) {}

Tree& CommitTree::submodule(const std::string& path, const std::string& pinned) {
  std::unique_ptr<Tree>& tree = submodules_[path];
  if (!tree) {
    const fs::path scratch = scratch_ / std::to_string(submodules_.size());
    const Repository found =
        findSubmodule(export_.repository(), export_.commit(), {path, prefix_ + path, pinned}, scratch / "clone");
    found.fetchMissingFiles(pinned);
    tree = std::make_unique<CommitTree>(SealedRepository(found, scratch / "sealed"), pinned, scratch,
                                        prefix_ + path + "/");
  }
  return *tree;
}

void CommitTree::visit(const Visitor& visitor) {
  export_.visit([&](Entry entry, const Content& content) {
    const std::string path = std::exchange(entry.path, prefix_ + entry.path);
    if (entry.kind == Entry::Kind::kFile && entry.size < kLfsPointerLimit) {
      const std::string bytes = readAll(content);
      refuseLfsPointer(entry.path, bytes);
      visitor(entry, contentOf(bytes));
      return;
    }
    visitor(entry, content);
    if (const std::optional<std::string> pinned = export_.submoduleAt(path)) {
      submodule(path, *pinned).visit(visitor);
    }
  });
}

}  // namespace berth::release
