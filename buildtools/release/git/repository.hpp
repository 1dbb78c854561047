#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/process.hpp"

namespace berth::release {

// A checkout, worktree or bare repository, read through the git program with the user's own configuration.
class Repository {
 public:
  // The repository that `folder` is in, if any.
  static std::optional<Repository> containing(const fs::path& folder);

  // A bare clone whose files are fetched when they are needed. With `trusted` false, as for a URL that another
  // server's commit names, git refuses local paths and unusual protocols.
  static Repository clone(const std::string& url, const fs::path& folder, bool trusted);

  [[nodiscard]] bool isBare() const { return workTree_.empty(); }
  [[nodiscard]] bool isShallow() const { return shallow_; }
  [[nodiscard]] const fs::path& workTree() const { return workTree_; }
  [[nodiscard]] const fs::path& gitFolder() const { return gitFolder_; }
  // Differs from gitFolder() in a linked worktree.
  [[nodiscard]] const fs::path& commonFolder() const { return commonFolder_; }
  [[nodiscard]] const std::string& objectFormat() const { return objectFormat_; }

  [[nodiscard]] Command command(const Arguments& arguments) const;
  // NOLINTNEXTLINE(modernize-use-nodiscard): some commands run for their effect
  std::string run(const Arguments& arguments, std::string_view input = {}) const;

  [[nodiscard]] std::optional<std::string> findCommit(const std::string& revision) const;
  [[nodiscard]] std::string requireCommit(const std::string& revision) const;
  [[nodiscard]] int64_t commitTime(const std::string& commit) const;
  [[nodiscard]] bool isAncestorOrSame(const std::string& ancestor, const std::string& commit) const;
  [[nodiscard]] std::optional<std::string> readFile(const std::string& commit, const std::string& path) const;

  // `filter` is for git for-each-ref, such as {"--merged", "HEAD"}.
  [[nodiscard]] std::vector<std::string> tags(const Arguments& filter = {}) const;
  // Whether it has a signature, good or not.
  [[nodiscard]] bool isTagSigned(const std::string& tag) const;

  // Tracked files that differ from HEAD, staged or not.
  [[nodiscard]] std::vector<std::string> editedFiles() const;

  // The current branch's remote, else origin, else the only one.
  [[nodiscard]] std::optional<std::string> usualRemote() const;

  // The commits that lead up to a remote's `ref`, its own first. They are fetched into `scratch`, without their files.
  [[nodiscard]] std::vector<std::string> remoteHistory(const std::string& remote, const std::string& ref,
                                                       const fs::path& scratch) const;

  // In a partial clone, fetches the commit's missing files in one request.
  void fetchMissingFiles(const std::string& commit) const;

 private:
  Repository() = default;

  fs::path workTree_;
  fs::path gitFolder_;
  fs::path commonFolder_;
  std::string objectFormat_;
  bool shallow_ = false;
};

}  // namespace berth::release
