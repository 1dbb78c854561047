#pragma once

#include <optional>
#include <string>

#include "buildtools/release/git/repository.hpp"
#include "buildtools/release/project/project.hpp"
#include "buildtools/release/run/progress.hpp"

namespace berth::release {

// What -s names, made readable: a URL is cloned, and a tarball is unpacked.
struct Location {
  std::optional<Repository> repository;
  fs::path folder;   // of the files on disk; empty for a bare repository
  fs::path tarball;  // if that is where they came from
  int64_t tarballTime = 0;

  static Location open(const std::string& source, Workspace& workspace, Progress& progress);
};

// For the commands that change a checkout.
Repository openCheckout(const std::string& folder);

FileReader filesIn(const fs::path& folder);
FileReader filesAt(const Repository& repository, const std::string& commit);

// The project as it is on disk, edits included.
Project projectIn(const fs::path& folder);

// `revision` is how the user named the commit.
Project projectAt(const Repository& repository, const std::string& commit, const std::string& revision);

}  // namespace berth::release
