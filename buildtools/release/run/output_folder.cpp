#include "buildtools/release/run/output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <map>

#include "buildtools/release/run/progress.hpp"
#include "common/checksum_list.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

// Of the earlier runs' files that are still there.
SumsByName earlierSums(const fs::path& folder) {
  SumsByName sums = readChecksumList(folder);
  std::erase_if(sums, [&](const auto& sum) { return !fs::exists(folder / sum.first); });
  return sums;
}

// A signature is of no use without the sums that it signs, so before those are replaced, both get another name.
void setSignedSumsAside(const fs::path& folder, const fs::path& newSums) {
  if (!fs::exists(folder / kChecksumSignature) || !fs::exists(folder / kChecksumList)) {
    return;
  }
  if (const std::string hash = sha256OfFile(folder / kChecksumList); hash != sha256OfFile(newSums)) {
    const std::string name = fmt::format("{}-{:.8}", kChecksumList, hash);
    fs::rename(folder / kChecksumSignature, folder / (name + ".asc"));
    fs::rename(folder / kChecksumList, folder / name);
    warn(fmt::format("an earlier run's signed sums are now {0} and {0}.asc", name));
  }
}

// Fills `staging`, and returns the names in the order in which they are to appear.
std::vector<std::string> stage(const OutputFolder& output, const std::vector<Artifact>& artifacts,
                               const fs::path& staging) {
  // A signature vouches for this run's files and no others.
  SumsByName sums = output.signingKey ? SumsByName() : earlierSums(output.path);
  std::vector<std::string> names;
  for (const Artifact& artifact : artifacts) {
    const fs::path staged = staging / artifact.name;
    const bool linked = artifact.isNameless &&
                        ::linkat(AT_FDCWD, artifact.path.c_str(), AT_FDCWD, staged.c_str(), AT_SYMLINK_FOLLOW) == 0;
    if (std::error_code error; !linked && !fs::copy_file(artifact.path, staged, error)) {
      throw systemError("write", (output.path / artifact.name).native(), error.value());
    }
    sums[artifact.name] = artifact.sha256;
    names.push_back(artifact.name);
  }

  writeFile(staging / kChecksumList, checksumListText(sums));
  names.emplace_back(kChecksumList);
  if (output.signingKey) {
    output.signingKey->signBeside(staging / kChecksumList);
    names.emplace_back(kChecksumSignature);
  }

  for (const std::string& name : names) {
    fs::permissions(staging / name, static_cast<fs::perms>(0666 & ~output.userMask));
    syncPath(staging / name);
  }
  return names;
}

}  // namespace

fs::path OutputFolder::nearestExisting() const {
  fs::path existing = fs::absolute(path);
  for (std::error_code hidden; !fs::exists(existing, hidden);) {
    existing = existing.parent_path();
  }
  return existing;
}

void OutputFolder::requireUsable() const {
  const fs::path existing = nearestExisting();
  if (!fs::is_directory(existing) || ::access(existing.c_str(), W_OK | X_OK) != 0) {
    throw Error("{} is not a folder that you can write to; name another output folder with -d", existing.native());
  }
}

std::vector<fs::path> OutputFolder::deliver(const std::vector<Artifact>& artifacts) const {
  fs::create_directories(path);
  const File folder(path, O_RDONLY | O_DIRECTORY);
  ::flock(folder.descriptor(), LOCK_EX);  // other runs share SHA256SUMS and the staging folder
  const fs::path staging = path / ".berth-build-partial";
  removeTree(staging);

  std::vector<fs::path> delivered;
  try {
    fs::create_directory(staging);
    const std::vector<std::string> names = stage(*this, artifacts, staging);
    throwIfInterrupted();
    setSignedSumsAside(path, staging / kChecksumList);
    for (const std::string& name : names) {
      delivered.push_back(path / name);
      fs::rename(staging / name, delivered.back());
    }
  } catch (...) {
    removeTree(staging);
    throw;
  }
  fs::remove(staging);
  folder.sync();
  return delivered;
}

}  // namespace berth::release
