#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "buildtools/release/project/version.hpp"

// All that a download site has ever published. It lies there as index.json, signed, and all else follows from it.
namespace berth::release {

inline constexpr std::array kChannels = {"stable", "development"};

struct PublishedFile {
  std::string name;
  std::string kind;
  uint64_t size = 0;
  std::string sha256;
  std::string content;  // the hash without any signature; empty for a file that only describes others
};

// One run of berth-build.
struct PublishedBuild {
  std::string folder;        // from the site's top, for good
  std::string distribution;  // empty, like the next, for a tarball alone
  std::string architecture;
  std::vector<PublishedFile> files;
  std::map<std::string, std::string> parts;  // the hash of each file of its own apt and dnf indexes

  [[nodiscard]] bool has(std::string_view kind) const;
  // Debian's name for it, or "all".
  [[nodiscard]] std::string debArchitecture() const;
};

struct PublishedRelease {
  std::string version;
  std::string release;
  std::string commit;
  std::string sourceTarball;  // its hash, if the first build was made from one
  int64_t time = 0;
  std::vector<std::string> news;
  std::vector<PublishedBuild> builds;
  std::string withdrawn;  // why, if it is

  [[nodiscard]] Version asVersion() const { return {version, release}; }
  // One of kChannels.
  [[nodiscard]] std::string channel() const;
  // Whether that channel's repositories offer it.
  [[nodiscard]] bool isListedIn(std::string_view name) const { return withdrawn.empty() && channel() == name; }
  // As in 2.6 for 2.6.7.
  [[nodiscard]] std::string series() const;
};

struct PublishedPatch {
  std::string build;
  std::vector<std::string> fixes;
  std::string abstract;
  std::string version;  // that it is for
  std::string architecture;
  bool full = false;
  PublishedFile file;
  std::string withdrawn;

  [[nodiscard]] std::string path() const { return "patches/" + build + "/" + file.name; }
  [[nodiscard]] std::string readmePath() const { return path() + ".readme.txt"; }
  [[nodiscard]] Version target() const;
};

struct Catalogue {
  std::string name;
  std::string url;
  std::string key;                         // the fingerprint
  std::vector<PublishedRelease> releases;  // newest first
  std::vector<PublishedPatch> patches;     // newest first
  std::set<std::string> hashed;            // this edition's index files that are named by their content

  static Catalogue parse(const std::string& text);
  [[nodiscard]] std::string text() const;

  // "latest", "development" or "archive"; empty for a withdrawn one.
  [[nodiscard]] std::string placeOf(const PublishedRelease& release) const;
};

}  // namespace berth::release
