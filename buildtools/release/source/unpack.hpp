#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>

#include "buildtools/release/source/tree.hpp"
#include "common/file.hpp"

namespace berth::release {

// Writes entries into a new folder, and never outside it, whatever their paths and links say.
class Unpacker {
 public:
  explicit Unpacker(fs::path folder);

  void add(const Entry& entry, const Content& content);

 private:
  void claim(const std::string& path, Entry::Kind kind);

  fs::path folder_;
  std::unordered_map<std::string, Entry::Kind> written_;
};

// Unpacks what is below the tarball's one top folder. Returns the time of its newest file.
int64_t unpackTarball(const fs::path& tarball, const fs::path& folder);

}  // namespace berth::release
