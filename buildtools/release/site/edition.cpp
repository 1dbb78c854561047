#include "buildtools/release/site/edition.hpp"

#include <algorithm>

#include "buildtools/release/site/page.hpp"
#include "buildtools/release/site/repositories.hpp"
#include "common/checksum_list.hpp"
#include "common/error.hpp"
#include "common/sha256.hpp"

namespace berth::release {
namespace {

// `target` counts from the site's top, which is two folders above the edition.
void linkToPublished(const fs::path& link, const fs::path& target, const fs::path& edition) {
  fs::create_symlink(edition.lexically_relative(link.parent_path()) / "../.." / target, link);
}

// The old edition came from the server, so a link in it could lead to any file here.
bool copyPlainFile(const fs::path& from, const fs::path& to) {
  if (!fs::is_regular_file(from) || fs::canonical(from) != from) {
    return false;
  }
  fs::create_directories(to.parent_path());
  fs::copy_file(from, to, fs::copy_options::skip_existing);
  return true;
}

void carryPartsOver(const Site& site) {
  for (const PublishedRelease& release : site.catalogue().releases) {
    for (const PublishedBuild& build : release.builds) {
      for (const auto& [name, hash] : build.parts) {
        const fs::path copy = partsOf(build, site.newEdition()) / name;
        if (!copyPlainFile(partsOf(build, site.oldEdition()) / name, copy) || sha256OfFile(copy) != hash) {
          throw Error("the site's .site/current/parts/{}/{} is not what was published; restore it from a copy",
                      build.folder, name);
        }
      }
    }
  }
}

// Files go by their names alone. So of builds with the same name for a file the first counts, and a Debian source
// package, whose tarball has one name for all of a version's releases, is left out.
void writeFolders(const Catalogue& catalogue, const fs::path& edition, const SigningKey& key) {
  std::map<std::string, SumsByName> sums = {{"archive", {}}, {"development", {}}, {"latest", {}}};
  for (const auto& entry : sums) {
    fs::create_directories(edition / entry.first);
  }
  for (const PublishedRelease& release : catalogue.releases) {
    const std::string place = catalogue.placeOf(release);
    for (const PublishedBuild& build : release.builds) {
      for (const PublishedFile& file : build.files) {
        if (!place.empty() && file.kind != "dsc" && file.kind != "sums" &&
            sums[place].emplace(file.name, file.sha256).second) {
          linkToPublished(edition / place / file.name, fs::path(build.folder) / file.name, edition);
        }
      }
    }
  }
  for (const auto& [place, list] : sums) {
    writeFile(edition / place / kChecksumList, checksumListText(list));
    key.signBeside(edition / place / kChecksumList);
  }
}

std::set<std::string> filesNamedByContent(const fs::path& edition) {
  std::set<std::string> paths;
  for (const std::string& path : listTree(edition)) {
    const bool isDnfs = path.starts_with("dnf/") && path.contains("/repodata/") && !path.contains("/repomd.xml");
    if ((isDnfs || path.contains("/by-hash/")) && fs::is_regular_file(edition / path)) {
      paths.insert(path);
    }
  }
  return paths;
}

}  // namespace

void writeEdition(Catalogue catalogue, const Site& site, const SigningKey& key, const Log& log) {
  const fs::path edition = site.newEdition();
  for (const char* folder : {"apt", "dnf"}) {
    fs::create_directories(edition / folder);
  }
  carryPartsOver(site);
  writeFolders(catalogue, edition, key);
  for (const fs::path& top : writeRepositories(catalogue, edition, key, log)) {
    linkToPublished(top / "releases", "releases", edition);
  }
  // A reader who has the last edition's list of indexes can still fetch those.
  catalogue.hashed = filesNamedByContent(edition);
  for (const std::string& path : site.catalogue().hashed) {
    copyPlainFile(site.oldEdition() / path, edition / path);
  }

  catalogue.key = key.fingerprint();
  writeFile(edition / "key.asc", Keyring(edition, std::nullopt).publicKey(catalogue.key));
  writeFile(edition / "index.html", downloadPage(catalogue));
  writeFile(edition / "index.json", catalogue.text());
  key.signBeside(edition / "index.json");
}

}  // namespace berth::release
