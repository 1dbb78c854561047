#pragma once

#include "buildtools/release/source/tree.hpp"
#include "common/file.hpp"

namespace berth::release {

// An unpacked tarball, or a commit after its preparation command. Entries with the name `omitted` are left out.
class FolderTree : public Tree {
 public:
  explicit FolderTree(fs::path folder, std::string omitted = {})
      : folder_(std::move(folder)), omitted_(std::move(omitted)) {}

  [[nodiscard]] std::vector<std::string> paths() const override { return listTree(folder_); }
  void visit(const Visitor& visitor) override;

 private:
  [[nodiscard]] std::vector<Entry> entries() const;

  fs::path folder_;
  std::string omitted_;
};

}  // namespace berth::release
