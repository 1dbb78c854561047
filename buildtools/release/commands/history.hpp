#pragma once

#include <optional>

#include "buildtools/release/git/repository.hpp"
#include "buildtools/release/project/project.hpp"

namespace berth::release {

// The highest release that is tagged in HEAD's history. Refuses a shallow clone, which may hide it.
std::optional<ReleaseTag> lastRelease(const Repository& repository, const Project& project);

}  // namespace berth::release
