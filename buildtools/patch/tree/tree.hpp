#pragma once

#include "buildtools/patch/format/manifest.hpp"
#include "buildtools/patch/tree/disk.hpp"

namespace berth::patch {

// The file beside product.json that lists the fixes that a product was built with. No patch changes it.
constexpr const char* kFixList = "fixes";

// An install, with its state folder:
//   keys/FINGERPRINT     the trusted keys
//   history.json         what was installed and rolled back
//   transactions/N.json  the steps of each of those
//   store/N/             the files that it replaced
//   baseline.json        the hashes of the tree before its first patch
//   journal.json         present while a transaction is under way
//   lock                 held by the run that may change the tree
//   trial, rescue        present while a patch is on trial
class Tree {
 public:
  // A packaged install has / as its top, and only some of the paths below that are the product's.
  Tree(Disk& disk, bool isPackaged);

  [[nodiscard]] Disk& disk() const { return disk_; }
  [[nodiscard]] const Attributes& top() const { return top_; }
  [[nodiscard]] Product product() const { return findProduct().first; }
  // The ids of the fixes that the product was built with.
  [[nodiscard]] std::vector<std::string> builtInFixes() const;

  // Whether a patch may change what is at `path`.
  [[nodiscard]] bool owns(std::string_view path) const;
  // As Disk::walk(), over all that it owns.
  void walk(const std::function<bool(const std::string&, const Status&)>& visit) const;

  [[nodiscard]] std::string statePath(std::string_view name = {}) const;
  [[nodiscard]] bool hasState() const { return disk_.exists(statePath()); }
  void makeState() const;
  // Does nothing to one that is there and sound.
  void makeStateFolder(const std::string& path, uint32_t mode) const;
  // Nothing if the file is not there.
  [[nodiscard]] std::optional<std::string> readState(std::string_view name) const;
  void writeState(std::string_view name, std::string_view text, uint32_t mode = 0644) const;

  // Refuses what someone other than root or the tree's owner could have replaced. Also checks the folders above it,
  // up to the state folder or store.
  void requireProtected(const std::string& path) const;

  // The folder on `path`'s file system in which transactions stage and keep files.
  [[nodiscard]] std::string storeFor(const std::string& path) const;

 private:
  // Also the folder of its file.
  [[nodiscard]] std::pair<Product, std::string> findProduct() const;

  Disk& disk_;
  bool isPackaged_;
  Attributes top_;
  mutable std::map<std::string, std::string> storeOfFolder_;
};

// Whether `path` has the form PREFIX/share/NAME/product.json.
bool isProductFile(std::string_view path);

}  // namespace berth::patch
