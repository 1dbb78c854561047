#pragma once

#include <set>

#include "buildtools/patch/tree/disk.hpp"

namespace berth::test {

// A disk in memory that promises no more than POSIX does. In a power cut each change that was not synced may be lost,
// and written bytes may be torn. A rename is atomic, and changes to one name keep their order.
class SimulatedDisk : public patch::Disk {
 public:
  // A durable copy of another.
  explicit SimulatedDisk(const patch::Disk& original);

  // Operations are counted from here. Those from `first` to `last` fail with `error`.
  void failAt(size_t first, size_t last, int error, bool readsToo);
  [[nodiscard]] bool hasFailed() const { return count_ > first_; }
  // Ends the failures. Seed 0 loses all that it can, and the others a random part.
  void cutPower(unsigned seed);
  void heal() { failAt(SIZE_MAX, SIZE_MAX, 0, false); }
  // With all that is not yet durable.
  void become(const SimulatedDisk& other);
  // For showing that the tests notice.
  bool ignoresSync = false;

  [[nodiscard]] patch::Status status(const std::string& path) const override;
  [[nodiscard]] patch::Xattrs xattrs(const std::string& path) const override;
  [[nodiscard]] std::string readLink(const std::string& path) const override;
  void readBlocks(const std::string& path, const std::function<void(std::string_view)>& consume) const override;
  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override;
  [[nodiscard]] bool canWrite(const std::string&) const override { return true; }
  [[nodiscard]] patch::Space freeSpace(const std::string&) const override { return {1 << 30, 1 << 20}; }
  void create(const std::string& path, std::string_view bytes) override;
  void makeFolder(const std::string& path) override;
  void makeLink(const std::string& path, const std::string& target) override;
  void hardLink(const std::string& existing, const std::string& path) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) override;
  void setAttributes(const std::string& path, const patch::Attributes& attributes) override;
  void sync(const std::vector<std::string>& paths) override;
  [[nodiscard]] unsigned threads() const override { return 1; }
  [[nodiscard]] std::string display(const std::string& path) const override { return "/" + path; }

 private:
  static constexpr size_t kNone = SIZE_MAX;

  struct Inode {
    patch::Kind kind = patch::Kind::kFolder;
    std::string bytes;
    patch::Attributes attributes;
    std::map<std::string, size_t> names;
  };
  using Name = std::pair<size_t, std::string>;

  // To names, or else to one inode.
  struct Effect {
    std::map<Name, size_t> names;
    size_t inode = kNone;
    std::optional<std::string> bytes;
    std::optional<patch::Attributes> attributes;
    bool isDurable = false;
  };

  void count(bool isWrite, const std::string& path) const;
  [[nodiscard]] size_t find(const std::string& path) const;
  [[nodiscard]] size_t require(const std::string& path) const;
  [[nodiscard]] Name nameOf(const std::string& path) const;
  void addName(const std::string& path, size_t inode);
  size_t add(const std::string& path, patch::Kind kind, const std::string& bytes);
  void apply(const Effect& effect);
  void record(Effect effect);
  void keepEarlierNames();

  std::vector<Inode> live_;
  std::vector<Inode> base_;  // before the log
  std::vector<Effect> log_;
  mutable size_t count_ = 0;
  size_t first_ = SIZE_MAX;
  size_t last_ = SIZE_MAX;
  int error_ = 0;
  bool readsFail_ = false;
};

}  // namespace berth::test
