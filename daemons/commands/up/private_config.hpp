#pragma once

#include "daemons/model/config.hpp"

namespace berth::commands {

constexpr std::string_view kPrivateHeading = "# Written by `berth up`, which replaces it each time.\n";

struct PrivateOptions {
  uint64_t cpus = 0;  // zero for the host's
  uint64_t nodes = 1;
  Words lines;
};

// berth.conf for a cluster on loopback. The user's own lines may define any of its nodes, and its partition.
std::string privateConfig(const PrivateOptions& options, uint16_t port);

}  // namespace berth::commands
