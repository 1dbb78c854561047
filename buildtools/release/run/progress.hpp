#pragma once

#include <functional>
#include <string>
#include <vector>

#include "buildtools/release/run/workspace.hpp"
#include "common/process.hpp"

namespace berth::release {

// Where the programs of one step write.
class Log {
 public:
  explicit Log(fs::path path);

  // Throws if the program fails.
  void run(const Command& command) const;

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] std::vector<std::string> lastLines(size_t count) const;

 private:
  fs::path path_;
  File file_;
};

// Runs steps and shows them on standard error. The error of a failed step gains its last lines and its log's path.
class Progress {
 public:
  Progress(Workspace& workspace, bool quiet);

  void run(const std::string& title, const std::function<void(Log&)>& work);

 private:
  Workspace& workspace_;
  bool quiet_;
  int steps_ = 0;
};

void warn(const std::string& message);

}  // namespace berth::release
