#pragma once

#include <optional>
#include <string>

#include "buildtools/release/project/changelog.hpp"
#include "buildtools/release/source/tree.hpp"
#include "buildtools/release/tarball/compression.hpp"

namespace berth::release {

// What one release's tarball is called, and what is stamped into it.
struct Tarball {
  std::string project;
  Version version;
  int64_t time = 0;
  std::optional<std::string> spec;
  const Compression* compression = nullptr;
  std::string author;
  std::function<Changelog()> changelog;  // reads NEWS, which most tarballs have no need of

  [[nodiscard]] std::string stem() const { return tarballStem(project, version); }
  [[nodiscard]] std::string fileName() const { return stem() + ".tar." + compression->extension; }

  // Visits the tree with the built version in META and the spec, and NEWS in the spec's empty %changelog.
  void visitStamped(Tree& tree, const Visitor& visitor) const;

  // Calls `onProgress` every few megabytes.
  void write(Tree& tree, const File& file, unsigned threads, const std::function<void()>& onProgress) const;
};

}  // namespace berth::release
