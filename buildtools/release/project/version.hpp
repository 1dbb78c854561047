#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace berth::release {

// A Release such as 0pre5, 0.rc1 or rc14, in pieces.
struct PreRelease {
  std::string prefix;     // "0", "0." or nothing
  std::string stage;      // alpha, beta, pre or rc, in lower case
  std::string separator;  // "." or nothing
  std::string number;
  std::string rest;  // a snapshot's suffix
};

// META's Version and Release as written, and what rpm and dpkg have to be given to sort them alike.
struct Version {
  std::string number;  // two to four parts; "05" stays text
  std::string release = "1";

  [[nodiscard]] std::string text() const { return number + "-" + release; }
  [[nodiscard]] std::optional<PreRelease> preRelease() const;
  // Release 1 and up.
  [[nodiscard]] bool isFinal() const;
  // Release 2 and up.
  [[nodiscard]] bool isRebuild() const;
  [[nodiscard]] bool isDirty() const;
  [[nodiscard]] bool isSnapshot() const;
  // With no mark of a snapshot, of edits or of source patches.
  [[nodiscard]] Version base() const;

  [[nodiscard]] std::string rpmRelease() const;
  [[nodiscard]] std::string debRelease() const;
  [[nodiscard]] std::string rpmVersion() const { return number + "-" + rpmRelease(); }
  [[nodiscard]] std::string debVersion() const { return number + "-" + debRelease(); }

  // A snapshot sorts just below this version until it is released, and just above it afterwards.
  [[nodiscard]] Version snapshot(int64_t commitTime, std::string_view commit, bool released) const;
  [[nodiscard]] Version dirty(std::string_view editsHash) const;

  // Release order. Spellings of one release, such as 2.3-rc1 and 2.3.0-0.rc1, are equivalent.
  std::weak_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }
};

// The tarball's top folder, and its name without the extension.
std::string tarballStem(std::string_view name, const Version& version);

}  // namespace berth::release
