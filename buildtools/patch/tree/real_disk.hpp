#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "buildtools/patch/tree/disk.hpp"
#include "common/file.hpp"
#include "common/parallel.hpp"

namespace berth::patch {

// Reaches each path through the descriptor of its folder, which it opens part by part.
class RealDisk : public Disk {
 public:
  explicit RealDisk(const fs::path& top);

  [[nodiscard]] Status status(const std::string& path) const override;
  [[nodiscard]] Xattrs xattrs(const std::string& path) const override;
  [[nodiscard]] std::string readLink(const std::string& path) const override;
  void readBlocks(const std::string& path, const std::function<void(std::string_view)>& consume) const override;
  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override;
  [[nodiscard]] bool canWrite(const std::string& folder) const override;
  [[nodiscard]] Space freeSpace(const std::string& folder) const override;

  void create(const std::string& path, std::string_view bytes) override;
  void makeFolder(const std::string& path) override;
  void makeLink(const std::string& path, const std::string& target) override;
  void hardLink(const std::string& existing, const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void setAttributes(const std::string& path, const Attributes& attributes) override;
  void sync(const std::vector<std::string>& paths) override;

  [[nodiscard]] unsigned threads() const override { return usableCpus(); }
  [[nodiscard]] std::string display(const std::string& path) const override;

  [[nodiscard]] File open(const std::string& path, int flags) const;

 private:
  struct Place {
    std::shared_ptr<const File> parent;
    std::string name;

    [[nodiscard]] int folder() const { return parent->descriptor(); }
  };

  // Null if there is no such folder.
  [[nodiscard]] std::shared_ptr<const File> openFolder(const std::string& path) const;
  [[nodiscard]] Place findPlace(const std::string& path) const;
  // Throws if there is no such folder.
  [[nodiscard]] Place placeOf(const std::string& path) const;
  void check(long result, std::string_view action, const std::string& path) const;
  void setXattrs(const File& file, const std::string& path, const Xattrs& wanted) const;

  fs::path top_;
  std::shared_ptr<const File> topFolder_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::string, std::shared_ptr<const File>> folders_;
};

}  // namespace berth::patch
