#pragma once

#include <cstdint>
#include <optional>
#include <string>

// This host's users and groups. An id that has no name is written as its number.
namespace berth::patch {

std::string userName(uint32_t id);
std::string groupName(uint32_t id);
std::optional<uint32_t> userId(const std::string& name);
std::optional<uint32_t> groupId(const std::string& name);

// Whether this process may give a file of its own to the group.
bool isOwnGroup(uint32_t id);

// Who runs this, and who did before sudo.
std::string caller();

}  // namespace berth::patch
