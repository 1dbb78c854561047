#include "buildtools/release/site/repositories.hpp"

#include "buildtools/release/tarball/compression.hpp"
#include "common/error.hpp"
#include "common/sha256.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

Command tool(const Arguments& arguments, const fs::path& folder) {
  requireRepositoryTool(arguments.front() == "apt-ftparchive" ? "deb" : "rpm");
  return {arguments, folder};
}

std::string ftparchive(const Arguments& arguments, const fs::path& folder) {
  return outputOf(tool(Arguments{"apt-ftparchive", "--no-md5", "--no-sha1", "--no-sha512"} + arguments, folder)) + "\n";
}

// Its keys are paths below dists/DISTRIBUTION/main.
using AptIndexes = std::map<std::string, std::string>;

void writeApt(const Catalogue& catalogue, const fs::path& folder, const AptIndexes& indexes, const SigningKey& key) {
  std::vector<std::string> architectures;
  for (const auto& [path, text] : indexes) {
    fs::create_directories((folder / "main" / path).parent_path());
    writeFile(folder / "main" / path, text);
    writeGzipped(folder / "main" / (path + ".gz"), text);
    if (path.starts_with("binary-")) {
      architectures.push_back(path.substr(path.find('-') + 1, path.find('/') - path.find('-') - 1));
    }
  }
  Arguments arguments = {"-o", "APT::FTPArchive::DoByHash=true"};
  for (const auto& [field, value] : std::map<std::string, std::string>{{"Origin", catalogue.name},
                                                                       {"Label", catalogue.name},
                                                                       {"Suite", folder.filename()},
                                                                       {"Codename", folder.filename()},
                                                                       {"Components", "main"},
                                                                       {"Architectures", join(architectures, " ")},
                                                                       {"Acquire-By-Hash", "yes"}}) {
    arguments = arguments + Arguments{"-o", fmt::format("APT::FTPArchive::Release::{}={}", field, value)};
  }
  writeFile(folder / "Release", ftparchive(arguments + Arguments{"release", "."}, folder));
  key.signInClear(folder / "Release", folder / "InRelease");
}

void writeDnf(const fs::path& folder, const Arguments& parts, const SigningKey& key, const Log& log) {
  fs::create_directories(folder);
  if (parts.empty()) {
    log.run(tool({"createrepo_c", "--no-database", "."}, folder));
  } else {
    log.run(
        tool(Arguments{"mergerepo_c", "--all", "--omit-baseurl", "--no-database", "--outputdir=."} + parts, folder));
  }
  key.signBeside(folder / "repodata/repomd.xml");
}

}  // namespace

void requireRepositoryTool(std::string_view kind) {
  const bool isApt = kind == "deb" || kind == "dsc";
  const char* program = isApt ? "apt-ftparchive" : "createrepo_c";
  if (!findProgram(program, userEnvironment())) {
    throw Error("the {} repository needs {}; install {}", isApt ? "apt" : "dnf", program,
                isApt ? "apt-utils" : "createrepo-c");
  }
}

fs::path partsOf(const PublishedBuild& build, const fs::path& edition) { return edition / "parts" / build.folder; }

void indexBuild(PublishedBuild& build, const fs::path& files, const fs::path& edition, const Log& log) {
  const fs::path parts = partsOf(build, edition);
  fs::create_directories(parts);
  if (build.has("deb")) {
    writeFile(parts / "Packages", ftparchive({"packages", build.folder}, files));
  }
  if (build.has("dsc")) {
    writeFile(parts / "Sources", ftparchive({"sources", build.folder}, files));
  }
  if (build.has("rpm") || build.has("srpm")) {
    log.run(
        tool({"createrepo_c", "--no-database", "--location-prefix", build.folder, "--outputdir", parts, build.folder},
             files));
  }
  for (const std::string& path : listTree(parts)) {
    if (fs::is_regular_file(parts / path)) {
      build.parts[path] = sha256OfFile(parts / path);
    }
  }
}

// Both channels have every repository, if only an empty one, so that no host's list of sources ever breaks.
std::set<fs::path> writeRepositories(const Catalogue& catalogue, const fs::path& edition, const SigningKey& key,
                                     const Log& log) {
  std::map<fs::path, AptIndexes> apt;
  std::map<fs::path, Arguments> dnf;
  std::set<fs::path> tops;
  const auto add = [&](const std::string& channel, const PublishedBuild& build, bool isListed) {
    const fs::path parts = partsOf(build, edition);
    for (const auto& [part, folder] :
         {std::pair<std::string, std::string>{"Packages", "binary-" + build.debArchitecture()},
          std::pair<std::string, std::string>{"Sources", "source"}}) {
      if (build.parts.contains(part)) {
        tops.insert(edition / "apt" / channel);
        apt[edition / "apt" / channel / "dists" / build.distribution][fs::path(folder) / part] +=
            isListed ? readFile(parts / part) : "";
      }
    }
    if (build.parts.contains("repodata/repomd.xml")) {
      Arguments& merged = dnf[*tops.insert(edition / "dnf" / channel / build.distribution / build.architecture).first];
      merged = merged + (isListed ? Arguments{"--repo", parts} : Arguments());
    }
  };
  for (const std::string channel : kChannels) {
    for (const PublishedRelease& release : catalogue.releases) {
      for (const PublishedBuild& build : release.builds) {
        add(channel, build, release.isListedIn(channel));
      }
    }
  }
  for (const auto& [folder, indexes] : apt) {
    writeApt(catalogue, folder, indexes, key);
  }
  for (const auto& [folder, parts] : dnf) {
    writeDnf(folder, parts, key, log);
  }
  return tops;
}

}  // namespace berth::release
