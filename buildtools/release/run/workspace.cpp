#include "buildtools/release/run/workspace.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "buildtools/release/git/url.hpp"
#include "common/error.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

constexpr std::string_view kLogPrefix = "berth-failed-";
constexpr std::chrono::days kLogLifetime{30};

fs::path defaultRoot() {
  const std::string temporary = variable(userEnvironment(), "TMPDIR");
  return fs::weakly_canonical(fs::absolute(temporary.empty() ? "/var/tmp" : temporary)) /
         fmt::format("berth-build-{}", ::geteuid());
}

}  // namespace

Workspace::Workspace(const fs::path& root, const char* kind)
    : kind_(kind),
      isDefault_(root.empty()),
      root_(isDefault_ ? defaultRoot() : fs::weakly_canonical(fs::absolute(root))) {}

Workspace::~Workspace() {
  if (folder_.empty()) {
    return;
  }
  removeTree(folder_);
  ::flock(lock_.descriptor(), LOCK_UN);
  if (isDefault_) {
    ::rmdir(root_.c_str());  // only if nothing is in it
  }
}

void Workspace::makeRoot() const {
  if (!isDefault_) {
    fs::create_directories(root_);
    return;
  }
  if (::mkdir(root_.c_str(), 0700) != 0 && errno != EEXIST) {
    throw Error("{}; name another work folder with --work", systemError("create", root_.native()).what());
  }
  // Whoever could write here could change what ships.
  struct stat status{};
  if (::lstat(root_.c_str(), &status) == 0 &&
      (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid() || (status.st_mode & 022) != 0)) {
    throw Error("the work folder {} is not yours alone; remove it, or name another with --work", root_.native());
  }
}

// Fails also when another run removes the folder, or the root, in between.
bool Workspace::tryToLock(const fs::path& candidate) {
  makeRoot();
  if (::mkdir(candidate.c_str(), 0700) != 0 && errno != EEXIST && errno != ENOENT) {
    throw systemError("create", candidate.native());
  }
  try {
    lock_ = File(candidate, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  } catch (const Error&) {
    return false;
  }
  struct stat opened{};
  struct stat present{};
  return ::flock(lock_.descriptor(), LOCK_EX | LOCK_NB) == 0 && ::fstat(lock_.descriptor(), &opened) == 0 &&
         ::lstat(candidate.c_str(), &present) == 0 && opened.st_ino == present.st_ino && opened.st_uid == ::geteuid();
}

const fs::path& Workspace::folder() {
  constexpr int kRunLimit = 1000;
  for (int number = 0; folder_.empty(); ++number) {
    if (number == kRunLimit) {
      throw Error("cannot lock a folder in {}; name another work folder, on a local disk, with --work", root_.native());
    }
    const fs::path candidate = root_ / fmt::format("berth-{}-{}", kind_, number);
    if (tryToLock(candidate) && std::ranges::all_of(fs::directory_iterator(candidate), removeTree)) {
      // Children inherit the lock, so that a compiler that outlives a kill -9 does not write into the next run.
      ::fcntl(lock_.descriptor(), F_SETFD, 0);
      fs::permissions(candidate, fs::perms::owner_all);  // drops an inherited set-group-id bit
      folder_ = candidate;
    }
  }
  return folder_;
}

fs::path Workspace::keepLog(const fs::path& log) const {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(root_)) {
    if (entry.path().filename().native().starts_with(kLogPrefix) &&
        entry.last_write_time(ignored) < fs::file_time_type::clock::now() - kLogLifetime) {
      fs::remove(entry, ignored);
    }
  }
  fs::path kept = root_ / fmt::format("{}{}-{}-{}", kLogPrefix, formatUtc(std::time(nullptr), "%Y%m%d-%H%M%S"),
                                      ::getpid(), log.filename().native());
  const std::string text = capturedText(File(log, O_RDONLY));
  if (const std::string masked = withoutCredentials(text); masked != text) {
    writeFile(log, masked);
  }
  fs::rename(log, kept);
  return kept;
}

}  // namespace berth::release
