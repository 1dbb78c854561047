#include "common/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/error.hpp"

namespace berth {

File::File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}

File::File(const fs::path& path, int flags, mode_t mode) : name_(path.native()) {
  descriptor_ = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (descriptor_ < 0) {
    throw systemError((flags & O_CREAT) != 0 ? "create" : "open", name_);
  }
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
}

File File::create(const fs::path& path, mode_t mode) { return {path, O_WRONLY | O_CREAT | O_TRUNC, mode}; }

File File::duplicate(int descriptor, std::string name) {
  return {::fcntl(descriptor, F_DUPFD_CLOEXEC, 3), std::move(name)};
}

File File::inMemory() {
  const int descriptor = ::memfd_create("berth", MFD_CLOEXEC);
  if (descriptor < 0) {
    throw systemError("create", "a file in memory");
  }
  return {descriptor, "a file in memory"};
}

std::pair<File, File> File::pipe(const std::string& name) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw systemError("create", name);
  }
  // A larger pipe saves context switches, and the default size works where this is refused.
  ::fcntl(ends[0], F_SETPIPE_SZ, 1 << 20);
  return {File(ends[0], name), File(ends[1], name)};
}

std::string_view File::read(std::span<char> buffer) const {
  const ssize_t count = TEMP_FAILURE_RETRY(::read(descriptor_, buffer.data(), buffer.size()));
  if (count < 0) {
    throw systemError("read", name_);
  }
  return {buffer.data(), static_cast<size_t>(count)};
}

std::string_view File::readAt(uint64_t offset, std::span<char> buffer) const {
  const ssize_t count =
      TEMP_FAILURE_RETRY(::pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset)));
  if (count < 0) {
    throw systemError("read", name_);
  }
  return {buffer.data(), static_cast<size_t>(count)};
}

void File::readBlocks(const std::function<void(std::string_view)>& consume) const {
  std::array<char, size_t{1} << 16> buffer;
  for (std::string_view block = read(buffer); !block.empty(); block = read(buffer)) {
    consume(block);
  }
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) {
      throw systemError("write", name_);
    }
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

void File::rewind() const {
  if (::lseek(descriptor_, 0, SEEK_SET) < 0) {
    throw systemError("rewind", name_);
  }
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) {
    throw systemError("write", name_);
  }
}

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) {
    throw systemError("write", name_);
  }
}

void requireTextFileSize(uintmax_t size, std::string_view name) {
  if (size > kTextFileLimit) {
    throw Error("{} is over the limit of {} MiB for a text file", name, kTextFileLimit >> 20);
  }
}

std::string readFile(const fs::path& path) {
  std::string content;
  File(path, O_RDONLY).readBlocks([&](std::string_view block) {
    requireTextFileSize(content.size() + block.size(), path.native());
    content.append(block);
  });
  return content;
}

void writeFile(const fs::path& path, std::string_view content) {
  File file = File::create(path);
  file.write(content);
  file.close();
}

void replaceFile(const fs::path& path, std::string_view content) {
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const fs::path draft = target.parent_path() / fmt::format(".{}.{}", target.filename().native(), ::getpid());
  try {
    writeFile(draft, content);
    if (fs::exists(target)) {
      // The set-id bits must not pass to a new owner.
      fs::permissions(draft, fs::status(target).permissions() & fs::perms::all);
    }
    syncPath(draft);
    fs::rename(draft, target);
  } catch (...) {
    ::unlink(draft.c_str());
    throw;
  }
  syncPath(target.parent_path());
}

void syncPath(const fs::path& path) { File(path, O_RDONLY).sync(); }

std::vector<std::string> listTree(const fs::path& folder) {
  std::vector<std::string> paths;
  const size_t prefix = (folder / "").native().size();
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    paths.push_back(entry.path().native().substr(prefix));
  }
  std::ranges::sort(paths);
  return paths;
}

bool removeTree(const fs::path& path) noexcept {
  std::error_code error;
  fs::remove_all(path, error);
  if (error) {
    std::error_code ignored;
    for (fs::recursive_directory_iterator it(path, error), end; it != end; it.increment(error)) {
      if (fs::is_directory(it->symlink_status(ignored))) {
        fs::permissions(it->path(), fs::perms::owner_all, ignored);
      }
    }
    fs::remove_all(path, error);
  }
  return !error;
}

}  // namespace berth
