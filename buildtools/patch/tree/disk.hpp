#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "buildtools/patch/format/node.hpp"

namespace berth::patch {

// As they are on this host.
struct Attributes {
  uint32_t mode = 0;
  uint32_t user = 0;
  uint32_t group = 0;
  Xattrs xattrs;
  std::optional<int64_t> modified;  // in nanoseconds; when setting, nothing leaves it as it is

  bool operator==(const Attributes&) const = default;
};

struct Status {
  Kind kind = Kind::kAbsent;
  uint64_t size = 0;
  Attributes attributes;  // with no xattrs
  uint64_t mount = 0;
  uint64_t inode = 0;
  bool isImmutable = false;

  bool operator==(const Status&) const = default;
};

// What is at a path, in full.
struct State {
  Content content;
  Attributes attributes;
};

struct Space {
  uint64_t bytes = 0;
  uint64_t files = 0;
};

// All access to a tree passes through here, so that a test can fail any operation or cut the power at it. No link is
// followed, in any part of a path. Nothing is durable before sync(). Threads may work on different paths at once.
class Disk {
 public:
  Disk() = default;
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  virtual ~Disk() = default;

  // Absent also if a parent is not a folder.
  [[nodiscard]] virtual Status status(const std::string& path) const = 0;
  [[nodiscard]] virtual Xattrs xattrs(const std::string& path) const = 0;
  [[nodiscard]] virtual std::string readLink(const std::string& path) const = 0;
  virtual void readBlocks(const std::string& path, const std::function<void(std::string_view)>& consume) const = 0;
  [[nodiscard]] virtual std::vector<std::string> list(const std::string& folder) const = 0;
  [[nodiscard]] virtual bool canWrite(const std::string& folder) const = 0;
  [[nodiscard]] virtual Space freeSpace(const std::string& folder) const = 0;

  // These four refuse a path that is taken. What they make is private until it gets its attributes.
  virtual void create(const std::string& path, std::string_view bytes) = 0;
  virtual void makeFolder(const std::string& path) = 0;
  virtual void makeLink(const std::string& path, const std::string& target) = 0;
  virtual void hardLink(const std::string& existing, const std::string& path) = 0;
  virtual void rename(const std::string& from, const std::string& to) = 0;
  // A file, a link or an empty folder.
  virtual void remove(const std::string& path) = 0;
  virtual void setAttributes(const std::string& path, const Attributes& attributes) = 0;
  // Files' content and attributes, and folders' names and attributes.
  virtual void sync(const std::vector<std::string>& paths) = 0;

  // How many may usefully work on it at once.
  [[nodiscard]] virtual unsigned threads() const = 0;
  // How messages name a path.
  [[nodiscard]] virtual std::string display(const std::string& path) const = 0;

  [[nodiscard]] bool exists(const std::string& path) const { return status(path).kind != Kind::kAbsent; }
  [[nodiscard]] std::string read(const std::string& path) const;
  [[nodiscard]] Content content(const std::string& path) const { return content(path, status(path)); }
  [[nodiscard]] Content content(const std::string& path, const Status& known) const;
  [[nodiscard]] State state(const std::string& path) const;

  // Calls visit(path, status) for all below `folder`, parents first. It returns whether to go into a folder.
  void walk(const std::string& folder, const std::function<bool(const std::string&, const Status&)>& visit) const;

  // After a crash the file holds the old content or the new.
  void replace(const std::string& path, std::string_view bytes, const Attributes& attributes);
  // With all that is in it, durably.
  void removeAll(const std::string& path);
};

}  // namespace berth::patch
