#pragma once

#include <optional>

#include "buildtools/release/git/repository.hpp"
#include "buildtools/release/project/project.hpp"

namespace berth::release {

// The highest release that is tagged in HEAD's history. Refuses a shallow clone, which may hide it.
std::optional<ReleaseTag> lastRelease(const Repository& repository, const Project& project);

// The same, of those below META's version.
std::optional<ReleaseTag> previousRelease(const Repository& repository, const Project& project);

void requireClean(const Repository& repository);

// The one that is `named`, or else the usual one.
std::string requireRemote(const Repository& repository, const std::optional<std::string>& named);

}  // namespace berth::release
