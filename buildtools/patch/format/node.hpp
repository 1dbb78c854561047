#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace berth::patch {

enum class Kind : uint8_t { kAbsent, kFile, kFolder, kLink, kOther };

// What is at a path.
struct Content {
  Kind kind = Kind::kAbsent;
  uint64_t size = 0;     // of a file
  std::string identity;  // a file's SHA-256, or a link's target

  [[nodiscard]] bool exists() const { return kind != Kind::kAbsent; }
  [[nodiscard]] bool isFolder() const { return kind == Kind::kFolder; }
  [[nodiscard]] bool isFileOrLink() const { return kind == Kind::kFile || kind == Kind::kLink; }
  bool operator==(const Content&) const = default;

  static Content ofFile(std::string_view bytes);
};

using Xattrs = std::map<std::string, std::string>;

// A file, folder or link as a patch describes it. An empty owner or group stands for the tree's own.
struct Node {
  Content content;
  uint32_t mode = 0;
  std::string owner;
  std::string group;
  Xattrs xattrs;

  bool operator==(const Node&) const = default;
};

// Such as "a link to X", for messages.
std::string describe(const Content& content);

// File capabilities and user attributes. The others, such as security labels, belong to the host.
bool isPortableXattr(std::string_view name);

}  // namespace berth::patch
