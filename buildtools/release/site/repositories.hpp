#pragma once

#include "buildtools/release/run/progress.hpp"
#include "buildtools/release/sign/signing_key.hpp"
#include "buildtools/release/site/catalogue.hpp"

// A site's apt and dnf repositories. Each build is indexed once, when it is published, and a repository is a merger of
// those parts. So no publish needs the earlier packages at hand.
namespace berth::release {

// Throws unless packages of that kind, such as deb or srpm, can be indexed here.
void requireRepositoryTool(std::string_view kind);

// Where a build's parts lie in an edition.
fs::path partsOf(const PublishedBuild& build, const fs::path& edition);

// Indexes the packages that lie below `files`, and notes the parts in `build`.
void indexBuild(PublishedBuild& build, const fs::path& files, const fs::path& edition, const Log& log);

// Writes apt/CHANNEL/dists/DISTRIBUTION and dnf/CHANNEL/DISTRIBUTION/ARCHITECTURE, from the parts in `edition`.
// Returns the folders whose packages are to be found through a link named releases.
std::set<fs::path> writeRepositories(const Catalogue& catalogue, const fs::path& edition, const SigningKey& key,
                                     const Log& log);

}  // namespace berth::release
