#include "buildtools/release/site/site.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <random>

#include "buildtools/release/source/location.hpp"
#include "buildtools/release/source/unpack.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/mapped_file.hpp"

namespace berth::release {
namespace {

constexpr std::array<std::string_view, 9> kLinks = {
    "apt", "archive", "development", "dnf", "index.html", "index.json", "index.json.asc", "key.asc", "latest"};

constexpr const char* kInUseMark = "in-use";

}  // namespace

Site::Site(const std::string& name, fs::path scratch, Access access)
    : destination_(name, scratch), scratch_(std::move(scratch)) {
  removeTree(scratch_);
  fs::create_directories(newFiles());
  requireOwnFolder();
  if (access == Access::kWrite) {
    destination_.run({"mkdir", "--parents", "--mode=755", destination_.at(""), destination_.at(".site")});
    destination_.lock(".site/lock");
  }
  edition_ = editionInForce();
  if (!edition_.empty()) {
    fetch();
  }
}

void Site::requireOwnFolder() const {
  const std::vector<std::string> names = destination_.list("");
  if (std::ranges::contains(names, ".site")) {
    return;
  }
  for (const std::string& name : names) {
    if (std::ranges::contains(kLinks, name) || name == "releases" || name == "patches") {
      throw Error("{} has {} already, which berth-build did not put there; move that away, or name another folder",
                  destination_.name(), name);
    }
  }
}

// A first publish that was cut short leaves no mark.
std::string Site::editionInForce() const {
  const std::vector<std::string> names = destination_.list(".site");
  const bool hasCurrent = std::ranges::contains(names, "current");
  std::string edition =
      hasCurrent ? destination_.run({"find", destination_.at(".site/current"), "-maxdepth", "0", "-printf", "%l"}) : "";
  if (edition.empty() && (hasCurrent || std::ranges::contains(names, kInUseMark))) {
    throw Error(
        "{} has lost its links, as a copy may; restore it with them, or make .site/current a link to the newest "
        "edition beside it",
        destination_.name());
  }
  return edition;
}

// What the server holds is signed again in the next edition, so only what was signed before is believed.
void Site::fetch() {
  File archive = File::create(scratch_ / "old.tar");
  destination_.run(
      {"tar", "--create", "--file=-", "--exclude=archive", "--directory", destination_.at(".site"), "./" + edition_},
      nullptr, &archive);
  archive.close();
  unpackTarball(scratch_ / "old.tar", oldEdition());
  const fs::path index = oldEdition() / "index.json";
  std::string signer;
  try {
    signer = Keyring(scratch_ / "keys", std::nullopt).signerOf(index, "the site's index.json", true);
  } catch (const Error& error) {
    throw Error("{}\nIf you know .site/current/index.json to be yours, sign it again with `gpg --armor --detach-sign`.",
                error.what());
  }
  catalogue_ = Catalogue::parse(std::string(MappedFile(index).bytes()));
  if (signer != catalogue_.key) {
    throw Error("the site's index.json names key {}, but is signed with key {}", catalogue_.key, signer);
  }
}

void Site::commit(const std::vector<std::string>& added) const {
  const Destination& there = destination_;
  const std::string edition =
      fmt::format("{}-{:08x}", formatUtc(std::time(nullptr), "%Y%m%d%H%M%S"), std::random_device()());
  const std::string incoming = there.at(".site/incoming-" + edition);
  const fs::path bundle = scratch_ / "new";
  Arguments links;
  fs::create_directory(bundle / "links");
  for (const std::string_view name : kLinks) {
    fs::create_symlink(fs::path(".site/current") / name, bundle / "links" / name);
    links.push_back(fmt::format("{}/links/{}", incoming, name));
  }
  fs::create_symlink(edition, bundle / "current");
  outputOf({{"tar", "--create", "--mode=u=rwX,go=rX", "--file", scratch_ / "new.tar", "--directory", bundle, "."}});

  const File archive(scratch_ / "new.tar", O_RDONLY);
  there.run({"mkdir", incoming});
  // Web servers and apt go by a file's time, which has to be the server's.
  there.run(
      {"tar", "--extract", "--file=-", "--no-same-owner", "--same-permissions", "--touch", "--directory", incoming},
      &archive);
  there.run({"sync", "--file-system", incoming});
  throwIfInterrupted();
  if (editionInForce() != edition_) {
    throw Error("the site's lock was lost, and another publish has changed it; run this again");
  }
  for (const fs::path path : added) {
    Arguments folders;
    for (fs::path parent = path.parent_path(); !parent.empty(); parent = parent.parent_path()) {
      folders.insert(folders.begin(), there.at(parent.native()));
    }
    there.run(Arguments{"mkdir", "--parents", "--mode=755"} + folders);
    if (fs::is_directory(newFiles() / path)) {
      there.run({"rm", "-rf", there.at(path.native())});  // left by a run that never came to list it
    }
    there.run({"mv", "-T", incoming + "/files/" + path.native(), there.at(path.native())});
  }
  there.run({"mv", "-T", incoming + "/edition", there.at(".site/" + edition)});
  there.run(Arguments{"mv", "-f", "-t", there.at("")} + links);
  there.run({"sync", "--file-system", incoming});
  there.run({"mv", "-T", incoming + "/current", there.at(".site/current")});
  there.run({"touch", there.at(std::string(".site/") + kInUseMark)});
  there.run({"sync", there.at(".site")});

  // The last edition stays, for a reader who has just followed the link.
  const std::vector<std::string> kept = {"lock", "current", kInUseMark, edition, edition_};
  Arguments leftovers = {"rm", "-rf"};
  for (const std::string& name : there.list(".site")) {
    if (!std::ranges::contains(kept, name)) {
      leftovers.push_back(there.at(".site/" + name));
    }
  }
  there.run(leftovers);
}

std::optional<std::string> siteOf(const Project& project, const fs::path& top) {
  const std::optional<std::string>& site = project.settings.site;
  if (!site || !Destination(*site, {}).isLocal()) {
    return site;
  }
  return site->starts_with("~/") ? fs::path(variable(userEnvironment(), "HOME")) / site->substr(2) : top / *site;
}

std::string requireSite(const std::optional<std::string>& named, const fs::path& top) {
  const std::optional<std::string> site = named || !fs::exists(top / "META") ? named : siteOf(projectIn(top), top);
  if (!site) {
    throw Error("no site is named; give --to a folder or [USER@]HOST:FOLDER, or set `site` in {}", kSettingsFile);
  }
  return *site;
}

}  // namespace berth::release
