#pragma once

#include "buildtools/release/project/project.hpp"
#include "buildtools/release/sign/keyring.hpp"
#include "buildtools/release/site/catalogue.hpp"
#include "buildtools/release/site/destination.hpp"

namespace berth::release {

// A download site:
//   releases/  patches/   the published files, which never change
//   .site/EDITION/        all that follows from the catalogue: the indexes, the page, and links to those files
//   .site/current         a link to the edition in force. All else at the top is a link through it.
// So readers see one rename.
class Site {
 public:
  enum class Access : uint8_t { kRead, kWrite };

  // Fetches the edition in force into `scratch`, and checks its signature. To write, it first takes the lock.
  Site(const std::string& name, fs::path scratch, Access access);

  [[nodiscard]] const Destination& destination() const { return destination_; }
  // Empty for a new site.
  [[nodiscard]] const Catalogue& catalogue() const { return catalogue_; }
  [[nodiscard]] fs::path oldEdition() const { return scratch_ / "old"; }

  // Where to put what commit() sends: new files under their paths, and the new edition.
  [[nodiscard]] fs::path newFiles() const { return scratch_ / "new/files"; }
  [[nodiscard]] fs::path newEdition() const { return scratch_ / "new/edition"; }
  // `added` are the folders and files in newFiles() that are to appear, each as a whole. No folder may be listed yet.
  void commit(const std::vector<std::string>& added) const;

 private:
  void requireOwnFolder() const;
  [[nodiscard]] std::string editionInForce() const;
  void fetch();

  Destination destination_;
  fs::path scratch_;
  std::string edition_;
  Catalogue catalogue_;
};

// `site` in the project's settings. A folder counts from the project's `top`.
std::optional<std::string> siteOf(const Project& project, const fs::path& top);
// The one that is `named`, or else that of the project in `top`.
std::string requireSite(const std::optional<std::string>& named, const fs::path& top);

}  // namespace berth::release
