#pragma once

#include <string>

#include "buildtools/release/git/repository.hpp"

namespace berth::release {

// A scratch repository that borrows another's objects and nothing else. In it git sees none of the user's
// configuration, attributes, filters, replacements or refs, so what it exports depends on the commit alone.
class SealedRepository {
 public:
  SealedRepository(Repository source, fs::path folder);

  [[nodiscard]] const Repository& source() const { return source_; }
  [[nodiscard]] Command command(const Arguments& arguments) const;

  // Lets export-subst placeholders see this one tag.
  void revealTag(const std::string& tag) const;

  // Commits the checkout's edits to tracked files on top of `parent`, here and not in the checkout. The same edits
  // always give the same commit.
  [[nodiscard]] std::string commitEdits(const std::string& parent) const;

 private:
  Repository source_;
  fs::path folder_;
};

}  // namespace berth::release
