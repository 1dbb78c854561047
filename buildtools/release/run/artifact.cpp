#include "buildtools/release/run/artifact.hpp"

#include <fcntl.h>

#include <array>

#include "common/error.hpp"

namespace berth::release {

Artifact Artifact::of(const fs::path& file, const std::string& kind) {
  return {file.filename(), kind, sha256OfFile(file), file};
}

std::string packageNameOf(const std::string& file) {
  return file.substr(0, file.ends_with(".deb") ? file.find('_') : file.rfind('-', file.rfind('-') - 1));
}

GrowingArtifact::GrowingArtifact(const fs::path& folder, const fs::path& otherwise) {
  try {
    file_ = File(folder, O_RDWR | O_TMPFILE);
    artifact_.path = fmt::format("/proc/self/fd/{}", file_.descriptor());
    artifact_.isNameless = fs::exists(artifact_.path);
  } catch (const Error&) {
    artifact_.isNameless = false;
  }
  if (!artifact_.isNameless) {
    file_ = File(otherwise, O_RDWR | O_CREAT | O_TRUNC);
    artifact_.path = otherwise;
  }
}

void GrowingArtifact::catchUp() {
  std::array<char, size_t{64} << 10> buffer;
  for (std::string_view block; !(block = file_.readAt(hashed_, buffer)).empty(); hashed_ += block.size()) {
    hash_.add(block);
  }
  if (artifact_.isNameless) {
    ::sync_file_range(file_.descriptor(), 0, 0, SYNC_FILE_RANGE_WRITE);  // a hint; delivery does the real sync
  }
}

Artifact GrowingArtifact::finish(const std::string& name, const std::string& kind) {
  catchUp();
  return {name, kind, hash_.finish(), artifact_.path, artifact_.isNameless};
}

}  // namespace berth::release
