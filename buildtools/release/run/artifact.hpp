#pragma once

#include <cstdint>
#include <string>

#include "common/file.hpp"
#include "common/sha256.hpp"

namespace berth::release {

// A finished file that awaits delivery.
struct Artifact {
  std::string name;
  std::string kind;  // tar, rpm, srpm, deb, dsc, spdx or manifest
  std::string sha256;
  fs::path path;
  bool isNameless = false;     // on the output folder's file system already, and only to be linked there
  std::string unsignedSha256;  // of an RPM, before it was signed

  static Artifact of(const fs::path& file, const std::string& kind);
};

// From a DEB's or an RPM's file name.
std::string packageNameOf(const std::string& file);

// A large file that is hashed and sent to disk while it is still being written, so that little is left to wait for.
class GrowingArtifact {
 public:
  // The file has no name and lies in `folder`, so not even kill -9 leaves it behind. A file system that cannot do
  // that, such as NFS, makes it `otherwise`.
  GrowingArtifact(const fs::path& folder, const fs::path& otherwise);

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] const fs::path& path() const { return artifact_.path; }

  void catchUp();
  // The artifact is valid while this lives.
  Artifact finish(const std::string& name, const std::string& kind);

 private:
  File file_;
  Artifact artifact_;
  Sha256 hash_;
  uint64_t hashed_ = 0;
};

}  // namespace berth::release
