#pragma once

#include <memory>

#include "common/process.hpp"

namespace berth::release {

// A folder here or, through ssh, on another host. Both are worked on with the same programs: GNU's coreutils, findutils
// and tar, and flock.
class Destination {
 public:
  // FOLDER, [USER@]HOST:FOLDER or ssh://[USER@]HOST[:PORT]/FOLDER. All commands share one connection, whose socket
  // lies in `scratch`.
  Destination(const std::string& name, fs::path scratch);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination();

  [[nodiscard]] bool isLocal() const { return host_.empty(); }
  [[nodiscard]] const std::string& name() const { return name_; }
  // For the programs there.
  [[nodiscard]] std::string at(std::string_view path) const { return folder_ + "/" + std::string(path); }

  // NOLINTNEXTLINE(modernize-use-nodiscard): most commands run for their effect
  std::string run(const Arguments& arguments, const File* input = nullptr, const File* output = nullptr) const;
  // Empty if there is no such folder.
  [[nodiscard]] std::vector<std::string> list(std::string_view folder) const;

  // Waits for the lock, and holds it until this ends, or the program does.
  void lock(std::string_view path);

 private:
  [[nodiscard]] Command ssh(const Arguments& options, const Arguments& words) const;
  [[nodiscard]] Command command(const Arguments& arguments) const;

  std::string name_;
  fs::path scratch_;
  std::string host_;
  std::string folder_;
  std::unique_ptr<Process> holder_;
  File toHolder_;
  File fromHolder_;
};

}  // namespace berth::release
