#include "buildtools/release/run/output_folder.hpp"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/file.h>
#include <unistd.h>

#include <map>

#include "buildtools/release/run/progress.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

constexpr const char* kSums = "SHA256SUMS";
constexpr const char* kSignature = "SHA256SUMS.asc";

using SumsByName = std::map<std::string, std::string>;

// Of the earlier runs' files that are still there.
SumsByName earlierSums(const fs::path& folder) {
  // sha256sum's two layouts.
  static const RE2 kPlain(R"(([0-9a-f]{64}) [ *](.+))", RE2::Latin1);
  static const RE2 kTagged(R"(SHA256 \((.+)\) = ([0-9a-f]{64}))", RE2::Latin1);
  SumsByName sums;
  for (const std::string& line :
       split(fs::exists(folder / kSums) ? withUnixLines(readFile(folder / kSums)) : "", '\n')) {
    std::string name;
    std::string hash;
    if ((RE2::FullMatch(line, kPlain, &hash, &name) || RE2::FullMatch(line, kTagged, &name, &hash)) &&
        fs::exists(folder / name)) {
      sums[name] = hash;
    }
  }
  return sums;
}

// A signature is of no use without the sums that it signs, so before those are replaced, both get another name.
void setSignedSumsAside(const fs::path& folder, const fs::path& newSums) {
  if (!fs::exists(folder / kSignature) || !fs::exists(folder / kSums)) {
    return;
  }
  if (const std::string hash = sha256OfFile(folder / kSums); hash != sha256OfFile(newSums)) {
    const std::string name = fmt::format("{}-{:.8}", kSums, hash);
    fs::rename(folder / kSignature, folder / (name + ".asc"));
    fs::rename(folder / kSums, folder / name);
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

  std::string listing;
  for (const auto& [name, hash] : sums) {
    listing += fmt::format("{}  {}\n", hash, name);
  }
  writeFile(staging / kSums, listing);
  names.emplace_back(kSums);
  if (output.signingKey) {
    outputOf({.arguments = {"gpg", "--armor", "--detach-sign", "--local-user", *output.signingKey, "--output",
                            staging / kSignature, "--", staging / kSums},
              .needsTerminal = true});
    names.emplace_back(kSignature);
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
  if (signingKey && capture({{"gpg", "--batch", "--list-secret-keys", "--", *signingKey}}).status != 0) {
    throw Error("gpg has no secret key '{}'; see `gpg --list-secret-keys`", *signingKey);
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
    setSignedSumsAside(path, staging / kSums);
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
