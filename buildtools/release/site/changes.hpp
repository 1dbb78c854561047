#pragma once

#include "buildtools/release/run/progress.hpp"
#include "buildtools/release/site/site.hpp"
#include "common/checksum_list.hpp"

namespace berth::release {

// For a name that becomes a part of paths, URLs and commands. Returns it.
std::string requirePlain(const std::string& word, std::string_view what);

// The changes that one publish makes to a site's catalogue. Each call checks its input, stages the files, and returns a
// line for the user. What is published already, with the same content, is no change.
class Changes {
 public:
  // `signer` is the fingerprint of the key that all has to be signed with.
  Changes(const Site& site, std::string signer, const fs::path& scratch);

  std::string addBuild(const fs::path& folder, const std::optional<std::string>& distribution, const Log& log);
  std::string addPatch(const fs::path& file);
  // A version, with or without its Release, or a patch's build number.
  std::string withdraw(const std::string& what, const std::string& reason);
  void setUrl(std::string url);
  // A new site becomes this project's. `input` is for the message.
  void requireProject(const std::string& name, const fs::path& input);

  [[nodiscard]] const Catalogue& catalogue() const { return catalogue_; }
  [[nodiscard]] const std::vector<std::string>& added() const { return added_; }

 private:
  void requireSigner(const std::string& signer, const fs::path& input) const;
  void stage(const fs::path& folder, const PublishedBuild& build);
  std::string mend(const fs::path& folder, const PublishedBuild& published, const std::string& title);
  void stage(const fs::path& file, const PublishedPatch& entry, const std::string& readme);
  std::string mend(const fs::path& file, const PublishedPatch& published, const std::string& readme);
  [[nodiscard]] SumsByName lostAmong(const std::string& folder, SumsByName files) const;

  const Site& site_;
  std::string signer_;
  fs::path scratch_;
  Keyring keyring_;
  Catalogue catalogue_;
  std::vector<std::string> added_;
};

}  // namespace berth::release
