// berth-build tag: checks that HEAD is fit to be META's release, and tags it.
#include <fnmatch.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "buildtools/release/commands/checkout.hpp"
#include "buildtools/release/commands/commands.hpp"
#include "buildtools/release/project/news.hpp"
#include "buildtools/release/sign/signing_key.hpp"
#include "buildtools/release/source/location.hpp"
#include "common/error.hpp"

namespace berth::release {
namespace {

// Packaging, documentation and examples. A * also matches slashes.
constexpr std::array kRebuildMayChange = {
    "META",       "NEWS*",     "README*",  "*/README*", "ChangeLog",  "CHANGELOG*", "RELEASE_NOTES*",
    "AUTHORS",    "INSTALL",   "COPYING*", "LICENSE*",  "*.md",       "*.rst",      "*.spec",
    "*.spec.in",  "*.example", "doc/*",    "docs/*",    "man/*",      "*.[1-9]",    "example/*",
    "examples/*", "rpm/*",     "deb/*",    "debian/*",  "*.[1-9].in", kSettingsFile};

// Source files and libraries count wherever they lie, except among examples.
bool isCode(const std::string& path, const Settings& settings) {
  static const RE2 kProgram(R"(\.(c|cc|cpp|cxx|h|hh|hpp|f|f90|go|rs|s|so(\.\d+)*)$)", RE2::Latin1);
  static const RE2 kExample(R"((^|/)examples?/)", RE2::Latin1);
  const auto matches = [&](const std::string& pattern) { return ::fnmatch(pattern.c_str(), path.c_str(), 0) == 0; };
  return std::ranges::none_of(settings.rebuildMayChange, matches) &&
         (std::ranges::none_of(kRebuildMayChange, matches) ||
          (RE2::PartialMatch(toLower(path), kProgram) && !RE2::PartialMatch(path, kExample)));
}

void requireNewTag(const Repository& repository, const Project& project) {
  const std::string tag = project.tagName();
  if (const std::optional<std::string> existing = project.findOwnTag(repository.tags())) {
    throw Error(
        "{0} is tagged already, as {1}; run `berth-build bump` for a new version, or `git push {2} {1}` to publish "
        "this one",
        project.meta.version().text(), *existing, repository.usualRemote().value_or("REMOTE"));
  }
  if (!project.findOwnTag({tag})) {
    throw Error("the tag {} would not tell {} from its final release; add {{-release}} to `tag` in {}", tag,
                project.meta.version().text(), kSettingsFile);
  }
  if (tag.starts_with('-') || capture(repository.command({"check-ref-format", "refs/tags/" + tag})).status != 0) {
    throw Error("git cannot name a tag '{}'; change Release in META, or `tag` in {}", tag, kSettingsFile);
  }
}

void requireSameCode(const Repository& repository, const Project& project, const ReleaseTag& last,
                     const std::string& newsPath) {
  std::vector<std::string> code =
      split(repository.run({"diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none",
                            "refs/tags/" + last.name, "HEAD", "--"}),
            '\0');
  std::erase_if(code, [&](const std::string& path) { return path == newsPath || !isCode(path, project.settings); });
  if (!code.empty()) {
    throw Error(
        "Release {} is a rebuild, which may change only packaging, documentation and examples, but code changed since "
        "{}:\n{}Run `berth-build bump micro`. If these are not code, list them in `rebuild-may-change` in {}.",
        project.meta.version().release, last.name, indentedList(code), kSettingsFile);
  }
}

void requireProgress(const Repository& repository, const Project& project, const std::string& newsPath) {
  const Version version = project.meta.version();
  const std::optional<ReleaseTag> last = lastRelease(repository, project);
  if (last && version <= last->version) {
    throw Error(
        "{} is not above {}, the last release on this branch (tag {}); raise the version in META or, if that tag is no "
        "release of this project, set `tag` in {}",
        version.text(), last->version.text(), last->name, kSettingsFile);
  }
  if (last && version.isRebuild()) {
    requireSameCode(repository, project, *last, newsPath);
  }
}

std::string requireNewsSection(const FileReader& files, const Project& project, const std::string& newsPath) {
  const std::string text = files(newsPath).value_or("");
  const News news(text, project.meta.name(), newsPath);
  const std::optional<std::string> section = news.section(project.meta.version());
  if (!section) {
    throw Error("{} has no section for {}; commit one under the heading `{}`",
                text.empty() ? "the committed " + newsPath : newsPath, project.meta.version().text(),
                news.headingFor(project.meta.version(), formatUtc(std::time(nullptr), "%F")));
  }
  if (trim(*section).empty()) {
    throw Error("{}'s section for {} is empty; say what changed, and commit it", newsPath,
                project.meta.version().text());
  }
  return *section;
}

// The tag has its name here only once the push has worked, so after a failure or Ctrl-C the same command can be rerun.
void push(const Repository& repository, const std::string& remote, const std::string& tag) {
  const std::string ref = "refs/tags/" + tag;
  const std::string object = repository.run({"rev-parse", "--verify", ref});
  repository.run({"update-ref", "-d", ref});
  const Outcome outcome = capture(repository.command({"push", "--no-follow-tags", "--", remote, object + ":" + ref}));
  if (outcome.status != 0) {
    throw Error("cannot push {} to {}, so it was not kept here either; run this again once the push can work:\n{}", tag,
                remote, trim(outcome.errors));
  }
  repository.run({"update-ref", ref, object});
  if (repository.run({"for-each-ref", "--count=1", "--contains=HEAD", "refs/remotes"}).empty()) {
    warn("the tagged commit is on no remote branch yet; run `git push`");
  }
}

}  // namespace

std::string makeTag(const TagRequest& request) {
  const Repository repository = openCheckout(request.checkout);
  const std::string head = repository.requireCommit("HEAD");
  requireClean(repository);
  const Project project = projectAt(repository, head, "HEAD");
  const FileReader files = filesAt(repository, head);
  const std::string newsPath = project.newsPath(files, project.meta.version());
  requireNewTag(repository, project);
  requireProgress(repository, project, newsPath);
  const std::string section = requireNewsSection(files, project, newsPath);
  const std::string remote = request.push ? requireRemote(repository, request.remote) : "";

  std::string tag = project.tagName();
  if (request.dryRun) {
    return fmt::format("Would tag {:.12} as {}{}", head, tag, request.push ? ", and push it" : "");
  }
  Arguments arguments = {"tag", "--annotate", "--cleanup=whitespace", "--file=-"};
  if (request.signingKey) {
    arguments.insert(arguments.begin(), {"-c", "gpg.format=openpgp"});
    arguments.push_back("--local-user=" + SigningKey(*request.signingKey).selector());
  }
  repository.run(arguments + Arguments{tag, head},
                 fmt::format("{} {}\n\n{}", project.meta.name(), project.meta.version().text(), section));
  if (request.push) {
    push(repository, remote, tag);
  }
  return tag;
}

void runTag(const TagRequest& request) { fmt::print("{}\n", makeTag(request)); }

}  // namespace berth::release
