#pragma once

#include "daemons/profiles/sources.hpp"

namespace berth::profiles {

struct Merged {
  std::vector<fs::path> finished;  // that are wholly in the output, and so can go
  Words remarks;
  Words problems;  // with files that were left out
};

// Keeps other merges from the output, and waits a minute for one. It is a file, since shared disks may have no locks.
class MergeLock {
 public:
  explicit MergeLock(const fs::path& output);
  MergeLock(const MergeLock&) = delete;
  MergeLock& operator=(const MergeLock&) = delete;
  ~MergeLock();

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

// Where the output is until it is whole.
fs::path draftOf(const fs::path& output);

// Takes the files of the latest attempt, and keeps what an output that is already there has of other steps and nodes.
// The output is durable when this returns, and as it was if this throws.
Merged merge(JobId job, const std::vector<NodeFile>& files, const fs::path& output);

}  // namespace berth::profiles
