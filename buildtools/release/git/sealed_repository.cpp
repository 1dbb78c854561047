#include "buildtools/release/git/sealed_repository.hpp"

#include "common/error.hpp"

namespace berth::release {

// The layout is that of gitrepository-layout(5).
SealedRepository::SealedRepository(Repository source, fs::path folder)
    : source_(std::move(source)), folder_(std::move(folder)) {
  fs::create_directories(folder_ / "objects/info");
  fs::create_directory(folder_ / "refs");
  writeFile(folder_ / "HEAD", "ref: refs/heads/unborn\n");
  writeFile(folder_ / "objects/info/alternates", (source_.commonFolder() / "objects").native() + "\n");
  // The limits keep git's memory small whatever the size of the packs and files. A fixed abbrev keeps %h from growing
  // with the number of objects.
  writeFile(folder_ / "config", fmt::format("[core]\n"
                                            "repositoryformatversion = 1\n"
                                            "bare = true\n"
                                            "abbrev = 7\n"
                                            "fsync = none\n"
                                            "deltaBaseCacheLimit = 16m\n"
                                            "packedGitWindowSize = 8m\n"
                                            "packedGitLimit = 64m\n"
                                            "bigFileThreshold = 16m\n"
                                            "[extensions]\n"
                                            "objectformat = {}\n",
                                            source_.objectFormat()));
  if (source_.isShallow()) {
    fs::copy_file(source_.commonFolder() / "shallow", folder_ / "shallow");
  }
}

Command SealedRepository::command(const Arguments& arguments) const {
  return {.arguments = Arguments{"git"} + arguments,
          .folder = folder_,
          .environment = {{"PATH", variable(userEnvironment(), "PATH")},
                          {"GIT_DIR", folder_},
                          {"GIT_CONFIG_NOSYSTEM", "1"},
                          {"GIT_ATTR_NOSYSTEM", "1"},
                          {"LC_ALL", "C"},
                          {"TZ", "UTC"}}};
}

void SealedRepository::revealTag(const std::string& tag) const {
  const std::string ref = "refs/tags/" + tag;
  outputOf(command({"update-ref", ref, source_.run({"rev-parse", "--verify", ref})}));
}

std::string SealedRepository::commitEdits(const std::string& parent) const {
  // git compares the index's time with the files' to find edits made in the moment that it was written.
  const fs::path index = folder_ / "edits.index";
  fs::copy_file(source_.gitFolder() / "index", index);
  fs::last_write_time(index, fs::last_write_time(source_.gitFolder() / "index"));

  const auto inCheckout = [&](const Arguments& arguments) {
    Command inScratch = source_.command(Arguments{"-c", "core.splitIndex=false"} + arguments);
    inScratch.environment["GIT_INDEX_FILE"] = index;
    inScratch.environment["GIT_OBJECT_DIRECTORY"] = folder_ / "objects";
    return outputOf(inScratch);
  };
  inCheckout({"add", "--update"});
  const std::string tree = inCheckout({"write-tree"});

  const std::string identity = fmt::format("berth-build <> {} +0000", source_.commitTime(parent));
  return outputOf(
      command({"hash-object", "-t", "commit", "-w", "--stdin"}),
      fmt::format("tree {0}\nparent {1}\nauthor {2}\ncommitter {2}\n\nUncommitted edits\n", tree, parent, identity));
}

}  // namespace berth::release
