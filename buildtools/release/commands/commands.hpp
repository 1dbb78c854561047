#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "buildtools/release/source/source_request.hpp"

// berth-build's commands, apart from the parsing of their arguments. Each prints its result and throws on failure.
namespace berth::release {

struct BuildRequest {
  std::string output = "dist";
  std::string work;
  std::vector<std::string> formats;  // empty for those of tar, rpm and deb that the project can be built into
  std::string compression = "bz2";
  std::vector<std::string> with;
  std::vector<std::string> without;
  std::optional<std::string> rpmMacros;
  std::optional<std::string> signingKey;
  unsigned jobs = 1;
  bool dryRun = false;
  bool quiet = false;
};
void runBuild(const SourceRequest& source, const BuildRequest& request);
// The same, but returns the files' paths and does not print them.
std::vector<std::string> buildRelease(const SourceRequest& source, const BuildRequest& request);

// Throws for what would stop that build before its first step. Returns the kinds of package that it would make.
std::vector<std::string> rehearseBuild(const SourceRequest& source, const BuildRequest& request);

struct PatchRequest {
  std::string from;
  std::string to;
  std::string fix;
  std::string output;
  std::string source = ".";
  std::string work;
  std::optional<std::string> released;
  std::optional<std::string> signingKey;
  unsigned jobs = 1;
  bool full = false;
  bool quiet = false;
};
void runPatch(const PatchRequest& request);

struct DeltaRequest {
  std::string old;
  std::string input;  // the new file, or the delta
  std::string output;
  bool apply = false;
};
void runDelta(const DeltaRequest& request);

struct MetaRequest {
  std::optional<std::string> field;
  std::optional<std::string> tag;
  std::string compression = "bz2";
  std::string work;
  bool json = false;
};
void runMeta(const SourceRequest& source, const MetaRequest& request);

struct BumpRequest {
  std::string checkout = ".";
  std::vector<std::string> words;
  bool dryRun = false;
};
void runBump(const BumpRequest& request);

struct TagRequest {
  std::string checkout = ".";
  std::optional<std::string> signingKey;
  std::optional<std::string> remote;
  bool push = false;
  bool dryRun = false;
};
void runTag(const TagRequest& request);
// The same, but returns its line and does not print it.
std::string makeTag(const TagRequest& request);

struct CheckRequest {
  std::string checkout = ".";
  std::vector<std::string> names;  // empty for all
  std::optional<std::string> site;
  std::string work;
  bool onlyLists = false;
  bool listsAsJson = false;
  // For a release that resumes: what need not run again, and who is to remember the rest.
  std::set<std::string> passed;
  std::function<void(const std::string&)> onPassed = [](const std::string&) {};
};
void runCheck(const CheckRequest& request);

struct VerifyRequest {
  std::string folder = "dist";
  std::string source = ".";
  std::optional<std::string> keyFile;
  std::string work;
  unsigned jobs = 1;
  bool withSource = true;
};
void runVerify(const VerifyRequest& request);

struct PublishRequest {
  std::vector<std::string> inputs;  // output folders and patch files
  std::vector<std::string> withdrawn;
  std::string reason;
  std::optional<std::string> site;
  std::optional<std::string> url;
  std::optional<std::string> distribution;
  std::string signingKey;
  std::string work;
  bool dryRun = false;
  bool quiet = false;
};
void runPublish(const PublishRequest& request);

struct ReleaseRequest {
  std::string checkout = ".";
  std::optional<std::string> remote;
  BuildRequest build;  // with the key
  PublishRequest publish;
};
void runRelease(const ReleaseRequest& request);

}  // namespace berth::release
