#pragma once

#include <memory>
#include <optional>
#include <string>

#include "buildtools/release/source/location.hpp"
#include "buildtools/release/source/source_request.hpp"
#include "buildtools/release/source/tree.hpp"

namespace berth::release {

// What is to be built, and under which version.
struct Selection {
  Project project;
  Version version;   // META's, with any mark of a snapshot, of edits or of source patches
  int64_t time = 0;  // of every file, and the build's SOURCE_DATE_EPOCH
  std::unique_ptr<Tree> tree;
  std::optional<std::string> commit;
  std::optional<std::string> tag;
  fs::path givenTarball;
  bool isTagSigned = false;
  FileReader files;  // as they are before any source patch or preparation
  // In a fresh clone git rereads every file to find edits, so the search goes on while the tarball is packed.
  std::function<void()> requireNoStrayEdits = [] {};
};

// Applies the rules in docs/releasing.md, under "What gets built".
Selection selectSource(const SourceRequest& request, Workspace& workspace, Progress& progress);

}  // namespace berth::release
