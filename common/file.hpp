#pragma once

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth {

namespace fs = std::filesystem;

// An open descriptor, closed on exec, with the name that its errors give.
class File {
 public:
  File() = default;
  File(const fs::path& path, int flags, mode_t mode = 0666);
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  static File create(const fs::path& path, mode_t mode = 0666);
  static File adopt(int descriptor, std::string name) { return {descriptor, std::move(name)}; }
  // A copy, which is none of the standard descriptors.
  static File duplicate(int descriptor, std::string name);
  static File inMemory();
  // The reading end, then the writing end.
  static std::pair<File, File> pipe(const std::string& name);

  [[nodiscard]] int descriptor() const { return descriptor_; }

  // Both return what one read gave; empty at the end.
  [[nodiscard]] std::string_view read(std::span<char> buffer) const;
  [[nodiscard]] std::string_view readAt(uint64_t offset, std::span<char> buffer) const;
  // Hands over everything from the present position to the end.
  void readBlocks(const std::function<void(std::string_view)>& consume) const;
  void write(std::string_view bytes) const;
  void rewind() const;
  void sync() const;
  // Reports the write errors that NFS holds back until now.
  void close();

 private:
  File(int descriptor, std::string name);

  int descriptor_ = -1;
  std::string name_;
};

// The most that is read into memory as one text file.
constexpr size_t kTextFileLimit = size_t{16} << 20;

void requireTextFileSize(uintmax_t size, std::string_view name);
std::string readFile(const fs::path& path);
void writeFile(const fs::path& path, std::string_view content);

// After a crash the file holds the old content or the new. Keeps its mode, and follows a link to it.
void replaceFile(const fs::path& path, std::string_view content);

// Makes a file's content, or a folder's names, durable.
void syncPath(const fs::path& path);

// Everything below `folder`, relative to it and sorted. Links are not followed.
std::vector<std::string> listTree(const fs::path& folder);

// Also empties read-only folders. Returns whether the tree is gone.
bool removeTree(const fs::path& path) noexcept;

}  // namespace berth
