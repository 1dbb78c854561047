#pragma once

#include "buildtools/release/git/repository.hpp"
#include "buildtools/release/project/project.hpp"
#include "buildtools/release/site/catalogue.hpp"

// The checks that a checklist can name with `built-in`. Each is about HEAD, throws if it fails, and else returns what
// it has found.
namespace berth::release {

// Every fix that the site has published for this or an earlier version has its description in patches/fixes.
std::string checkPublishedFixes(const Repository& repository, const Project& project, const Catalogue& catalogue);

// META's API numbers follow libtool's rules for what has changed in the interface since `previous`.
std::string checkApiNumbers(const Repository& repository, const Project& project, const Check& check,
                            const std::optional<ReleaseTag>& previous);

}  // namespace berth::release
