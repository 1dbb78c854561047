#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "common/error.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// The message of the Error that `action` throws, or "no error".
std::string errorOf(const std::function<void()>& action);

fs::path sourceFolder();
fs::path berthBuild();

// A test with a folder of its own, and an environment that hides the machine's git and gpg settings.
class Scratch : public testing::Test {
 protected:
  static constexpr int64_t kCommitTime = 1405945800;  // 2014-07-21 12:30:00 UTC

  Scratch();
  ~Scratch() override;

  // Paths are relative to the test's folder, and so are the commands' working folders.
  [[nodiscard]] fs::path at(const fs::path& path) const { return root_ / path; }
  void put(const fs::path& path, std::string_view content, bool executable = false) const;
  [[nodiscard]] std::string get(const fs::path& path) const;
  [[nodiscard]] std::vector<std::string> list(const fs::path& folder) const;
  // The one file in `folder` whose name holds `part`.
  [[nodiscard]] std::string find(const fs::path& folder, std::string_view part) const;

  [[nodiscard]] Command command(Arguments arguments, const fs::path& in = ".") const;
  // NOLINTBEGIN(modernize-use-nodiscard): these often run for their effect
  std::string run(const Arguments& arguments, const fs::path& in = ".") const;
  std::string git(const Arguments& arguments, const fs::path& in = "repo") const;
  // berth-build has to succeed; returns its output.
  std::string berth(const Arguments& arguments, const fs::path& in = "repo") const;
  // NOLINTEND(modernize-use-nodiscard)
  // berth-build has to fail; returns its message.
  [[nodiscard]] std::string refusal(const Arguments& arguments, const fs::path& in = "repo") const;

  // Commits everything, a minute after the last commit.
  void commit(const std::string& subject = "Change something", const fs::path& in = "repo");
  // Makes or updates the project "demo" in repo/, with META and a NEWS section, and commits it.
  void commitVersion(const std::string& version, const std::string& release);
  // Copies a project from tests/release/fixtures to repo/, and commits it.
  void commitFixture(const std::string& name);

  // Builds into an emptied out/, and returns the tarball's path.
  [[nodiscard]] std::string tarball(const Arguments& arguments = {}, const fs::path& in = "repo") const;
  // One file from a tarball, by its path below the top folder.
  [[nodiscard]] std::string shipped(const std::string& archive, const std::string& path) const;

  // Makes a signing key in the test's own GnuPG home, and returns its name.
  std::string makeKey();

  Environment environment;

 private:
  fs::path root_;
  int64_t clock_ = kCommitTime;
  bool hasKey_ = false;
};

}  // namespace berth::test
