#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth::release {

// What matters of a file in a release. Owners, times and the rest of the mode are made uniform in the tarball.
struct Entry {
  enum class Kind : uint8_t { kFile, kFolder, kLink, kHardLink };

  std::string path;  // from the top of the tree, with no slash at the end
  Kind kind = Kind::kFile;
  bool executable = false;
  uint64_t size = 0;
  std::string target;  // of a link
  int64_t time = 0;    // as a tar stream gave it
};

// Gives a file's next block, which is valid until the next call; empty at the end.
using Content = std::function<std::string_view()>;

using Visitor = std::function<void(const Entry&, const Content&)>;

// The files that ship, as a stream, so that memory does not grow with their size.
class Tree {
 public:
  Tree() = default;
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  virtual ~Tree() = default;

  // Of the project's own files and folders, not of those in submodules.
  [[nodiscard]] virtual std::vector<std::string> paths() const = 0;

  // In git's order, each folder before what it holds.
  virtual void visit(const Visitor& visitor) = 0;
};

inline Content contentOf(std::string_view bytes) {
  return [bytes]() mutable { return std::exchange(bytes, {}); };
}

inline void forEachBlock(const Content& content, const std::function<void(std::string_view)>& consume) {
  for (std::string_view block = content(); !block.empty(); block = content()) {
    consume(block);
  }
}

inline std::string readAll(const Content& content) {
  std::string bytes;
  forEachBlock(content, [&](std::string_view block) { bytes.append(block); });
  return bytes;
}

}  // namespace berth::release
