#include "buildtools/patch/tree/real_disk.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <set>

#include "buildtools/patch/format/paths.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

constexpr size_t kOpenFolderLimit = 128;
// Above this, one sync of the whole file system is quicker.
constexpr size_t kSingleSyncLimit = 200;
constexpr int64_t kSecond = 1'000'000'000;

Kind kindOf(mode_t mode) {
  switch (mode & S_IFMT) {
    case S_IFREG:
      return Kind::kFile;
    case S_IFDIR:
      return Kind::kFolder;
    case S_IFLNK:
      return Kind::kLink;
    default:
      return Kind::kOther;
  }
}

}  // namespace

RealDisk::RealDisk(const fs::path& top) : top_(top), topFolder_(std::make_shared<File>(top, O_PATH | O_DIRECTORY)) {}

std::string RealDisk::display(const std::string& path) const {
  return printable((path.empty() ? top_ : top_ / path).native());
}

void RealDisk::check(long result, std::string_view action, const std::string& path) const {
  if (const int code = errno; result < 0) {
    throw systemError(action, display(path), code);
  }
}

std::shared_ptr<const File> RealDisk::openFolder(const std::string& path) const {
  if (path.empty()) {
    return topFolder_;
  }
  if (const auto found = folders_.find(path); found != folders_.end()) {
    return found->second;
  }
  const std::shared_ptr<const File> parent = openFolder(parentOf(path));
  const int descriptor = parent ? ::openat(parent->descriptor(), std::string(nameOf(path)).c_str(),
                                           O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
                                : -1;
  if (!parent || (descriptor < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP))) {
    return nullptr;
  }
  check(descriptor, "open", path);
  if (folders_.size() >= kOpenFolderLimit) {
    folders_.clear();
  }
  return folders_[path] = std::make_shared<File>(File::adopt(descriptor, path));
}

RealDisk::Place RealDisk::findPlace(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  return {openFolder(parentOf(path)), path.empty() ? "." : std::string(nameOf(path))};
}

RealDisk::Place RealDisk::placeOf(const std::string& path) const {
  Place place = findPlace(path);
  if (!place.parent) {
    throw systemError("reach", display(path), ENOENT);
  }
  return place;
}

File RealDisk::open(const std::string& path, int flags) const {
  const Place place = placeOf(path);
  const int descriptor =
      ::openat(place.folder(), place.name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
  check(descriptor, (flags & O_CREAT) != 0 ? "create" : "open", path);
  return File::adopt(descriptor, display(path));
}

Status RealDisk::status(const std::string& path) const {
  const Place place = findPlace(path);
  if (!place.parent) {
    return {};
  }
  struct statx found{};
  const int result =
      ::statx(place.folder(), place.name.c_str(), AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_MNT_ID, &found);
  if (result < 0 && errno == ENOENT) {
    return {};
  }
  check(result, "look at", path);
  const Kind kind = kindOf(found.stx_mode);
  // A link cannot cross a bind mount, nor a subvolume within one mount. Overlays give files devices of their own.
  const uint64_t device = kind == Kind::kFolder ? makedev(found.stx_dev_major, found.stx_dev_minor) : 0;
  return {.kind = kind,
          .size = kind == Kind::kFile ? found.stx_size : 0,
          .attributes = {kind == Kind::kLink ? 0 : found.stx_mode & 07777U,
                         found.stx_uid,
                         found.stx_gid,
                         {},
                         (found.stx_mtime.tv_sec * kSecond) + found.stx_mtime.tv_nsec},
          .mount = (found.stx_mnt_id << 32) ^ device,
          .inode = found.stx_ino,
          .isImmutable = (found.stx_attributes & (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND)) != 0 ||
                         (kind != Kind::kFolder && (found.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0)};
}

Xattrs RealDisk::xattrs(const std::string& path) const {
  const File file = open(path, O_RDONLY);
  std::array<char, XATTR_SIZE_MAX> buffer;
  ssize_t size = ::flistxattr(file.descriptor(), nullptr, 0);
  if (size == 0 || (size < 0 && errno == ENOTSUP)) {
    return {};
  }
  size = ::flistxattr(file.descriptor(), buffer.data(), buffer.size());
  check(size, "read the attributes of", path);
  Xattrs found;
  for (const std::string& name : split({buffer.data(), static_cast<size_t>(size)}, '\0')) {
    size = ::fgetxattr(file.descriptor(), name.c_str(), buffer.data(), buffer.size());
    check(size, "read the attributes of", path);
    found[name].assign(buffer.data(), static_cast<size_t>(size));
  }
  return found;
}

std::string RealDisk::readLink(const std::string& path) const {
  const Place place = placeOf(path);
  std::array<char, PATH_MAX> target;
  const ssize_t size = ::readlinkat(place.folder(), place.name.c_str(), target.data(), target.size());
  check(size, "read", path);
  return {target.data(), static_cast<size_t>(size)};
}

void RealDisk::readBlocks(const std::string& path, const std::function<void(std::string_view)>& consume) const {
  open(path, O_RDONLY).readBlocks(consume);
}

std::vector<std::string> RealDisk::list(const std::string& folder) const {
  const File file = open(folder, O_RDONLY | O_DIRECTORY);
  dirent** entries = nullptr;
  const int count = ::scandirat(file.descriptor(), ".", &entries, nullptr, nullptr);
  check(count, "list", folder);
  const std::unique_ptr<dirent*, decltype(&std::free)> owner(entries, std::free);
  std::vector<std::string> names;
  for (dirent* entry : std::span(entries, static_cast<size_t>(count))) {
    if (const std::string_view name = entry->d_name; name != "." && name != "..") {
      names.emplace_back(name);
    }
    std::free(entry);
  }
  std::ranges::sort(names);
  return names;
}

bool RealDisk::canWrite(const std::string& folder) const {
  const Place place = placeOf(folder);
  return ::faccessat(place.folder(), place.name.c_str(), W_OK | X_OK, AT_EACCESS) == 0;
}

// A file system that keeps no count reports a total of zero.
Space RealDisk::freeSpace(const std::string& folder) const {
  struct statvfs found{};
  check(::fstatvfs(open(folder, O_PATH).descriptor(), &found), "measure", folder);
  return {found.f_blocks == 0 ? UINT64_MAX : found.f_bavail * found.f_frsize,
          found.f_files == 0 ? UINT64_MAX : found.f_favail};
}

void RealDisk::create(const std::string& path, std::string_view bytes) {
  File file = open(path, O_WRONLY | O_CREAT | O_EXCL);
  file.write(bytes);
  file.close();
}

void RealDisk::makeFolder(const std::string& path) {
  const Place place = placeOf(path);
  check(::mkdirat(place.folder(), place.name.c_str(), 0700), "create", path);
}

void RealDisk::makeLink(const std::string& path, const std::string& target) {
  const Place place = placeOf(path);
  check(::symlinkat(target.c_str(), place.folder(), place.name.c_str()), "create", path);
}

void RealDisk::hardLink(const std::string& existing, const std::string& path) {
  const Place from = placeOf(existing);
  const Place to = placeOf(path);
  check(::linkat(from.folder(), from.name.c_str(), to.folder(), to.name.c_str(), 0), "make a hard link to", existing);
}

void RealDisk::rename(const std::string& from, const std::string& to) {
  const Place source = placeOf(from);
  const Place target = placeOf(to);
  check(::renameat(source.folder(), source.name.c_str(), target.folder(), target.name.c_str()), "replace", to);
}

void RealDisk::remove(const std::string& path) {
  const Place place = placeOf(path);
  int result = ::unlinkat(place.folder(), place.name.c_str(), 0);
  if (result < 0 && errno == EISDIR) {
    const std::scoped_lock lock(mutex_);
    folders_.erase(path);
    result = ::unlinkat(place.folder(), place.name.c_str(), AT_REMOVEDIR);
  }
  check(result, "remove", path);
}

// Labels and access lists that the host gave a new file stay, unless they are to be set.
void RealDisk::setXattrs(const File& file, const std::string& path, const Xattrs& wanted) const {
  const Xattrs present = xattrs(path);
  for (const auto& entry : present) {
    if (!wanted.contains(entry.first) &&
        (isPortableXattr(entry.first) || entry.first.starts_with("system.posix_acl"))) {
      check(::fremovexattr(file.descriptor(), entry.first.c_str()), "remove an attribute of", path);
    }
  }
  for (const auto& [name, value] : wanted) {
    if (const auto found = present.find(name); found == present.end() || found->second != value) {
      check(::fsetxattr(file.descriptor(), name.c_str(), value.data(), value.size(), 0), "set " + name + " on", path);
    }
  }
}

// The owner goes first, because a change of owner clears capabilities and the set-id bits.
void RealDisk::setAttributes(const std::string& path, const Attributes& attributes) {
  const Place place = placeOf(path);
  const Status now = status(path);
  const bool changesOwner = now.attributes.user != attributes.user || now.attributes.group != attributes.group;
  if (changesOwner) {
    check(::fchownat(place.folder(), place.name.c_str(), attributes.user, attributes.group, AT_SYMLINK_NOFOLLOW),
          "set the owner of", path);
  }
  if (now.kind != Kind::kLink) {
    const File file = open(path, O_RDONLY);
    setXattrs(file, path, attributes.xattrs);
    if (changesOwner || now.attributes.mode != attributes.mode) {
      check(::fchmod(file.descriptor(), attributes.mode), "set the mode of", path);
    }
  }
  if (attributes.modified && attributes.modified != now.attributes.modified) {
    const int64_t fraction = ((*attributes.modified % kSecond) + kSecond) % kSecond;
    const std::array<timespec, 2> times = {{{0, UTIME_OMIT}, {(*attributes.modified - fraction) / kSecond, fraction}}};
    check(::utimensat(place.folder(), place.name.c_str(), times.data(), AT_SYMLINK_NOFOLLOW), "set the time of", path);
  }
}

void RealDisk::sync(const std::vector<std::string>& paths) {
  std::set<std::string> folders;
  std::set<uint64_t> mounts;
  for (const std::string& path : paths) {
    if (paths.size() <= kSingleSyncLimit) {
      open(path, O_RDONLY).sync();
      continue;
    }
    const std::string folder = status(path).kind == Kind::kFolder ? path : parentOf(path);
    if (folders.insert(folder).second && mounts.insert(status(folder).mount).second) {
      check(::syncfs(open(folder, O_RDONLY).descriptor()), "write", folder);
    }
  }
}

}  // namespace berth::patch
