#include "buildtools/release/source/submodule.hpp"

#include "buildtools/release/git/url.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

struct Declaration {
  std::string name;
  std::string url;
};

Declaration declarationOf(const SealedRepository& superproject, const std::string& commit, const std::string& path) {
  // Each record is "submodule.NAME.KEY\nVALUE". With no .gitmodules there are none.
  std::map<std::string, std::string> values;
  for (const std::string& record : split(
           capture(superproject.command({"config", "--blob", commit + ":.gitmodules", "-z", "--list"})).output, '\0')) {
    values[record.substr(0, record.find('\n'))] = record.substr(record.find('\n') + 1);
  }
  for (const auto& [key, value] : values) {
    if (key.starts_with("submodule.") && key.ends_with(".path") && value == path) {
      const std::string section = key.substr(0, key.rfind('.'));
      return {section.substr(section.find('.') + 1), variable(values, section + ".url")};
    }
  }
  return {};
}

Repository cloneSubmodule(const Repository& superproject, const std::string& url, const Submodule& submodule,
                          const fs::path& folder) {
  const std::optional<std::string> remote = superproject.usualRemote();
  const std::string base =
      remote ? superproject.run({"remote", "get-url", "--", *remote}) : superproject.gitFolder().native();
  // A server's commit must not get this machine's repositories into a tarball.
  const bool baseIsLocal = !isUrl(base) || base.starts_with("file:");
  Repository clone = Repository::clone(resolveSubmoduleUrl(base, url), folder, baseIsLocal);
  if (!clone.findCommit(submodule.commit)) {
    clone.run({"fetch", "--quiet", "origin", submodule.commit});
  }
  return clone;
}

}  // namespace

Repository findSubmodule(const SealedRepository& superproject, const std::string& superCommit,
                         const Submodule& submodule, const fs::path& cloneFolder) {
  const Repository& source = superproject.source();
  const Declaration declaration = declarationOf(superproject, superCommit, submodule.path);

  std::vector<fs::path> candidates;
  if (!source.isBare() && fs::exists(source.workTree() / submodule.path / ".git")) {
    candidates.push_back(source.workTree() / submodule.path);
  }
  if (!declaration.name.empty() && !declaration.name.contains("..")) {
    for (const fs::path& folder : {source.gitFolder(), source.commonFolder()}) {
      candidates.emplace_back(folder.native() + "/modules/" + declaration.name);
    }
  }
  for (const fs::path& candidate : candidates) {
    std::optional<Repository> found = fs::is_directory(candidate) ? Repository::containing(candidate) : std::nullopt;
    if (found && found->findCommit(submodule.commit)) {
      return *std::move(found);
    }
  }

  const std::string missing =
      fmt::format("submodule {} is missing its pinned commit {:.12}", submodule.fullPath, submodule.commit);
  if (declaration.url.empty()) {
    throw Error("{}, and .gitmodules gives no URL for it; add one, or remove the submodule", missing);
  }
  if (!source.isBare()) {
    throw Error("{}; run `git submodule update --init --recursive`", missing);
  }
  try {
    return cloneSubmodule(source, declaration.url, submodule, cloneFolder);
  } catch (const Error& error) {
    throw Error("{}: {}", missing, error.what());
  }
}

}  // namespace berth::release
