#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

// The two wire protocols of MPICH's Process Management Interface. A task starts in the first, whose messages are lines
// of key=value words. In the second, each is its length in six characters and then key=value; pairs, with ;; for a ;.
namespace berth::step {

using PmiRequest = std::map<std::string, std::string>;
using PmiReply = std::vector<std::pair<std::string, std::string>>;

// Takes a whole request off the front, if there is one. Throws if it is malformed or too long.
std::optional<PmiRequest> takePmiRequest(std::string& received, int version);
std::string formatPmiReply(const PmiReply& reply, int version);

// Which node each task is on, as the value of PMI_process_mapping.
std::string describeMapping(const std::vector<uint32_t>& nodeOfTask);

}  // namespace berth::step
