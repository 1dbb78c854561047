#pragma once

#include "common/file.hpp"

namespace berth::release {

// The work folder. Each run locks a numbered folder in it and removes that when it ends; what a killed run left is
// cleared by the next to take its number. Only the compiler cache and the logs of failed steps stay.
class Workspace {
 public:
  // With no `root`, a folder of the user's own under TMPDIR or /var/tmp.
  explicit Workspace(const fs::path& root, const char* kind = "run");
  // For a command that starts builds. The compiler cache goes by their folder, so it leaves them the usual one.
  static Workspace aside(const fs::path& root) { return Workspace(root, "aside"); }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  // This run's folder, made on first use.
  const fs::path& folder();

  [[nodiscard]] fs::path compilerCache() const { return root_ / "berth-ccache"; }

  // Moves a log out of this run's folder, masks the credentials in it, and returns its new path.
  [[nodiscard]] fs::path keepLog(const fs::path& log) const;

 private:
  void makeRoot() const;
  bool tryToLock(const fs::path& candidate);

  const char* kind_;
  bool isDefault_;
  fs::path root_;
  fs::path folder_;
  File lock_;
};

}  // namespace berth::release
