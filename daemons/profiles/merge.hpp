#pragma once

#include "daemons/profiles/sources.hpp"

namespace berth::profiles {

struct Merged {
  std::vector<fs::path> finished;  // that are wholly in the output, and so can go
  Words remarks;
  Words problems;  // with files that were left out
};

// Where the output is until it is whole.
fs::path draftOf(const fs::path& output);

// Takes the files of the latest attempt, and keeps what an output that is already there has of other steps and nodes.
// The output is durable when this returns, and as it was if this throws.
Merged merge(const std::vector<NodeFile>& files, const fs::path& output);

}  // namespace berth::profiles
