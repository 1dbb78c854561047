#include "buildtools/release/git/repository.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

Command gitCommand(const fs::path& folder, const Arguments& arguments) {
  Command command{.arguments = Arguments{"git"} + arguments, .folder = folder, .needsTerminal = true};
  // A hook's environment would point git at the hook's repository.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY",
                           "GIT_NAMESPACE", "GIT_PREFIX"}) {
    command.environment.erase(name);
  }
  command.environment["GIT_OPTIONAL_LOCKS"] = "0";  // status must not write the index
  command.environment["GIT_NO_REPLACE_OBJECTS"] = "1";
  command.environment["LANGUAGE"] = "en";
  return command;
}

}  // namespace

std::optional<Repository> Repository::containing(const fs::path& folder) {
  const Outcome outcome = capture(
      gitCommand(folder, {"rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir",
                          "--show-object-format", "--is-shallow-repository", "--is-inside-work-tree", "--show-cdup"}));
  if (outcome.errors.contains("not a git repository")) {
    return std::nullopt;
  }
  const std::vector<Line> lines = splitLines(outcome.output);
  if (outcome.status != 0 || lines.size() < 5) {
    throw Error("git cannot open {}:\n{}", folder.native(), trim(outcome.errors));
  }
  Repository repository;
  repository.gitFolder_ = lines[0].text;
  repository.commonFolder_ = lines[1].text;
  repository.objectFormat_ = lines[2].text;
  repository.shallow_ = lines[3].text == "true";
  if (lines[4].text == "true") {
    repository.workTree_ = fs::canonical(fs::canonical(folder) / lines.at(5).text);
  }
  return repository;
}

Repository Repository::clone(const std::string& url, const fs::path& folder, bool trusted) {
  Command command = gitCommand({}, {"clone", "--quiet", "--bare", "--template=", "--no-local", "--filter=blob:none",
                                    "--origin=origin", "--", url, folder});
  if (!trusted) {
    command.environment["GIT_PROTOCOL_FROM_USER"] = "0";
  }
  const Outcome outcome = capture(command);
  std::optional<Repository> repository = outcome.status == 0 ? containing(folder) : std::nullopt;
  if (!repository) {
    throw Error("cannot clone {} as a git repository:\n{}", url, trim(outcome.errors));
  }
  return *std::move(repository);
}

Command Repository::command(const Arguments& arguments) const {
  return gitCommand(isBare() ? gitFolder_ : workTree_, arguments);
}

std::string Repository::run(const Arguments& arguments, std::string_view input) const {
  return outputOf(command(arguments), input);
}

std::optional<std::string> Repository::findCommit(const std::string& revision) const {
  const Outcome outcome =
      capture(command({"rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}"}));
  return outcome.status == 0 ? std::optional<std::string>(trim(outcome.output)) : std::nullopt;
}

std::string Repository::requireCommit(const std::string& revision) const {
  if (std::optional<std::string> commit = findCommit(revision)) {
    return *std::move(commit);
  }
  if (revision == "HEAD") {
    throw Error("HEAD names no commit, and only committed files ship; commit them, or name a branch with -r");
  }
  throw Error("'{}' names no commit in this repository; check its spelling, or fetch it", revision);
}

int64_t Repository::commitTime(const std::string& commit) const {
  return std::stoll(run({"rev-list", "--max-count=1", "--timestamp", commit, "--"}));
}

bool Repository::isAncestorOrSame(const std::string& ancestor, const std::string& commit) const {
  return ancestor == commit || capture(command({"merge-base", "--is-ancestor", ancestor, commit})).status == 0;
}

std::optional<std::string> Repository::readFile(const std::string& commit, const std::string& path) const {
  // The answer is "ID TYPE SIZE", or something else for a missing file or a link that leads nowhere.
  const std::vector<std::string> answer =
      split(run({"cat-file", "--batch-check", "--follow-symlinks"}, fmt::format("{}:{}\n", commit, path)), ' ');
  if (answer.size() != 3 || answer[1] != "blob" || !isNumber(answer[2])) {
    return std::nullopt;
  }
  const size_t size = std::stoull(answer[2]);
  requireTextFileSize(size, path);
  std::string content = run({"cat-file", "blob", answer[0]});
  content.resize(size, '\n');  // run() drops a last newline
  return content;
}

std::vector<std::string> Repository::tags(const Arguments& filter) const {
  return split(run(Arguments{"for-each-ref", "--format=%(refname:lstrip=2)"} + filter + Arguments{"refs/tags"}), '\n');
}

bool Repository::isTagSigned(const std::string& tag) const {
  return !run({"for-each-ref", "--format=%(contents:signature)", "refs/tags/" + tag}).empty();
}

std::vector<std::string> Repository::editedFiles() const {
  if (isBare()) {
    return {};
  }
  std::vector<std::string> files = split(
      run({"status", "--porcelain", "-z", "--untracked-files=no", "--ignore-submodules=untracked", "--no-renames"}),
      '\0');
  for (std::string& file : files) {
    file.erase(0, 3);  // the two status letters and a space
  }
  return files;
}

std::optional<std::string> Repository::usualRemote() const {
  const std::vector<std::string> remotes = split(run({"remote"}), '\n');
  const std::string tracked =
      run({"for-each-ref", "--format=%(if)%(HEAD)%(then)%(upstream:remotename)%(end)", "refs/heads"});
  for (const std::string_view name : {trim(tracked), std::string_view("origin")}) {
    if (std::ranges::contains(remotes, name)) {
      return std::string(name);
    }
  }
  return remotes.size() == 1 ? std::optional(remotes.front()) : std::nullopt;
}

std::vector<std::string> Repository::remoteHistory(const std::string& remote, const std::string& ref,
                                                   const fs::path& scratch) const {
  run({"init", "--quiet", "--bare", "--template=", "--object-format=" + objectFormat_, scratch});
  // This repository's configuration has the remote's URL, and may have its credentials.
  const Arguments there = {"--git-dir", scratch, "-c", "include.path=" + (commonFolder_ / "config").native()};
  run(there + Arguments{"fetch", "--quiet", "--no-tags", "--no-auto-gc", "--recurse-submodules=no", "--update-shallow",
                        "--filter=tree:0", "--", remote, ref});
  return split(run(there + Arguments{"rev-list", "--topo-order", "FETCH_HEAD", "--"}), '\n');
}

void Repository::fetchMissingFiles(const std::string& commit) const {
  std::error_code noPacks;
  if (std::ranges::none_of(fs::directory_iterator(commonFolder_ / "objects/pack", noPacks),
                           [](const fs::directory_entry& file) { return file.path().extension() == ".promisor"; })) {
    return;
  }
  run({"ls-tree", "-r", "-d", commit});  // fetches any missing trees
  std::string wanted;
  for (const std::string& line :
       split(run({"rev-list", "--objects", "--quiet", "--missing=print", commit + "^{tree}"}), '\n')) {
    wanted += line.substr(1) + "\n";
  }
  if (!wanted.empty()) {
    run({"-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
         "--no-auto-gc", "--recurse-submodules=no", "--filter=blob:none", "--stdin", usualRemote().value_or("origin")},
        wanted);
  }
}

}  // namespace berth::release
