// berth-build bump: moves META to the next version and opens its NEWS section. It commits nothing.
#include "buildtools/release/project/bump.hpp"

#include <ctime>
#include <set>

#include "buildtools/release/commands/checkout.hpp"
#include "buildtools/release/commands/commands.hpp"
#include "buildtools/release/project/news.hpp"
#include "buildtools/release/source/location.hpp"
#include "common/error.hpp"

namespace berth::release {
namespace {

std::string oneLine(std::string_view text) {
  return join(split(replaceAll(replaceAll(text, "\n", " "), "\t", " "), ' '), " ") + " ";
}

// The subjects of the commits since the last release, oldest first. Commits that change only META and NEWS say nothing
// new, nor do those that the section of a version that was never tagged already tells of.
std::vector<std::string> draftEntries(const Repository& repository, const Project& project, const News& news,
                                      const std::string& newsPath) {
  const std::optional<ReleaseTag> last = lastRelease(repository, project);
  const Version current = project.meta.version();
  const std::string told = last && last->version == current ? "" : " " + oneLine(news.section(current).value_or(""));

  const std::string subjects =
      repository.run({"rev-list", "--no-commit-header", "--no-merges", "--full-history", "--reverse",
                      "--encoding=UTF-8", "--format=%s", last ? fmt::format("refs/tags/{}..HEAD", last->name) : "HEAD",
                      "--", ":(exclude,literal)META", ":(exclude,literal)" + newsPath});
  std::vector<std::string> entries;
  std::set<std::string> seen;
  for (const std::string& subject : split(subjects, '\n')) {
    if (seen.insert(subject).second && !told.contains(" " + oneLine(subject))) {
      entries.push_back(subject);
    }
  }
  if (entries.empty()) {
    entries.emplace_back("No further changes.");
  }
  return entries;
}

}  // namespace

void runBump(const BumpRequest& request) {
  const Repository repository = openCheckout(request.checkout);
  const fs::path& top = repository.workTree();
  const Project project = projectIn(top);
  const Version next = bumpVersion(project.meta.version(), request.words);
  const std::string today = formatUtc(std::time(nullptr), "%F");

  const std::string newsPath = project.newsPath(filesIn(top), next);
  const std::string oldNews = filesIn(top)(newsPath).value_or("");
  const News news(oldNews, project.meta.name(), newsPath);
  const bool opensSection = !news.section(next);
  const std::vector<std::string> entries =
      opensSection ? draftEntries(repository, project, news, newsPath) : std::vector<std::string>();

  if (!request.dryRun) {
    // NEWS first: if META then cannot be written, the same command finishes the job.
    if (opensSection) {
      fs::create_directories((top / newsPath).parent_path());
      replaceFile(top / newsPath, news.textWithSection(next, entries, today));
    }
    replaceFile(top / "META", project.meta.textWith(next, today));
  }

  fmt::print("META: {} -> {}\n", project.meta.version().text(), next.text());
  if (opensSection) {
    fmt::print("{}: {}\n{}", newsPath, news.headingFor(next, today), indentedList(entries));
  } else {
    fmt::print("{} has its section already.\n", newsPath);
  }
  if (request.dryRun) {
    fmt::print("Nothing was written.\n");
    return;
  }
  if (!repository.readFile("HEAD", newsPath)) {
    fmt::print("{0} is new: run `git add {0}`, or name the project's own file with `news` in {1}.\n", newsPath,
               kSettingsFile);
  }
  fmt::print("Edit {}, commit both files, then run `berth-build release`, or only `berth-build tag`.\n", newsPath);
}

}  // namespace berth::release
