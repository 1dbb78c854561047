#pragma once

#include "buildtools/patch/format/patch_file.hpp"
#include "buildtools/patch/tree/real_disk.hpp"
#include "buildtools/patch/tree/tree.hpp"
#include "common/error.hpp"

namespace berth::patch {

// --top and -f.
struct SiteRequest {
  std::string top;
  std::string environmentFile;
};

// Another run holds the lock.
class Busy : public Error {
 public:
  using Error::Error;
};

// The tree that a command works on: the one named, or else BERTH_TOP, or else the one that the program lies in.
class Site {
 public:
  explicit Site(const SiteRequest& request);

  [[nodiscard]] const fs::path& top() const { return top_; }
  [[nodiscard]] const Tree& tree() const { return tree_; }

  // Keeps other runs out, on any host, until this one ends. Makes the state folder if there is none.
  void lock();

 private:
  fs::path top_;
  RealDisk disk_;
  Tree tree_;
  File lock_;
};

// The install's berth-patcher, through which a cluster is reached. Throws if it has none.
std::string findPatcher(const Site& site);

// The value that a sh, csh or Key=Value file gives BERTH_TOP. The file is read, not run.
std::string topIn(std::string_view text, const std::string& origin);

// Errors name the file.
Patch readPatch(const std::string& path, const Patch::Gate& gate = {});

}  // namespace berth::patch
