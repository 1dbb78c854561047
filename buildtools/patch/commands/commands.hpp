#pragma once

#include <optional>
#include <string>
#include <vector>

#include "buildtools/patch/commands/site.hpp"

// patchinstall and pversions, apart from the parsing of their arguments. Each prints its result and throws on failure.
namespace berth::patch {

struct InstallRequest {
  SiteRequest site;
  std::vector<std::string> patches;
  bool checkOnly = false;
  bool rollBack = false;
  bool forget = false;
  bool silent = false;
  bool settings = false;
  bool allowUnsigned = false;
  bool recover = false;
  bool listKeys = false;
  bool json = false;
  std::string packageEvent;  // installed, removed or last
  std::optional<std::string> packageFixes;
  std::optional<std::string> trust;
  std::optional<std::string> revoke;
  std::optional<unsigned> pruneDays;
  bool onTrial = false;
  bool cluster = false;
  unsigned waveSize = 10;
  unsigned timeout = 30;
  std::string canary;
};
void runPatchinstall(const InstallRequest& request);
// Returns whether it went well. If not, it has said why.
bool runOnCluster(const InstallRequest& request);

// Whether an argument of -r is a build number or a fix id, and not a file.
bool isBuildName(const std::string& name);

struct VersionsRequest {
  SiteRequest site;
  std::optional<std::string> build;
  std::optional<std::string> file;
  std::optional<std::string> patch;
  bool verify = false;
  bool json = false;
  bool plain = false;
  bool cluster = false;
};
// Returns whether all is as it should be.
bool runPversions(const VersionsRequest& request);
void showCluster(const VersionsRequest& request);

}  // namespace berth::patch
