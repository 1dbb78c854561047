#include "buildtools/patch/tree/tree.hpp"

#include <unistd.h>

#include <algorithm>

#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/tree/accounts.hpp"
#include "common/error.hpp"
#include "common/file.hpp"
#include "common/install_tree.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

// The folders in which Berth's packages put things of their own.
constexpr std::string_view kPackagedRoots =
    "etc usr/bin usr/include usr/lib usr/lib/aarch64-linux-gnu/security usr/lib/powerpc64le-linux-gnu/security "
    "usr/lib/systemd/system usr/lib/sysusers.d usr/lib/tmpfiles.d usr/lib/x86_64-linux-gnu/security usr/lib64 "
    "usr/lib64/security usr/libexec usr/sbin usr/share usr/share/bash-completion/completions usr/share/doc "
    "usr/share/licenses "
    "usr/share/man/man1 usr/share/man/man5 usr/share/man/man8";

// berth, berth-build, berth.conf.5.gz, patchinstall.
bool isBerthName(std::string_view name) {
  const std::string_view word = name.substr(0, name.find_first_of("-."));
  return word == "berth" || word == "pam_berth" || word == "patchinstall" || word == "pversions";
}

// Empty for anything but a file of a sensible size.
std::string textAt(const Disk& disk, const std::string& path) {
  const Status found = disk.status(path);
  return found.kind == Kind::kFile && found.size <= kTextFileLimit ? disk.read(path) : "";
}

}  // namespace

Tree::Tree(Disk& disk, bool isPackaged) : disk_(disk), isPackaged_(isPackaged), top_(disk.status("").attributes) {}

bool isProductFile(std::string_view path) {
  return nameOf(path) == "product.json" && nameOf(parentOf(parentOf(path))) == "share";
}

std::pair<Product, std::string> Tree::findProduct() const {
  for (const std::string share : {"share", "usr/share"}) {
    if (disk_.status(share).kind != Kind::kFolder) {
      continue;
    }
    for (const std::string& name : isPackaged_ ? std::vector<std::string>{"berth"} : disk_.list(share)) {
      if (const auto product = Product::parse(textAt(disk_, fmt::format("{}/{}/product.json", share, name)))) {
        return {*product, pathIn(share, name)};
      }
    }
  }
  return {};
}

std::vector<std::string> Tree::builtInFixes() const {
  const std::string folder = findProduct().second;
  std::vector<std::string> ids = split(folder.empty() ? "" : textAt(disk_, pathIn(folder, kFixList)), '\n');
  std::erase_if(ids, [](const std::string& line) { return line.starts_with('#'); });
  return ids;
}

bool Tree::owns(std::string_view path) const {
  static const std::vector<std::string> packagedRoots = split(kPackagedRoots, ' ');
  return !isStatePath(path) && (!isPackaged_ || std::ranges::any_of(packagedRoots, [&](const std::string& root) {
    return path.size() > root.size() && isWithin(path, root) && isBerthName(split(path.substr(root.size()), '/').at(0));
  }));
}

void Tree::walk(const std::function<bool(const std::string&, const Status&)>& visit) const {
  for (const std::string& root : isPackaged_ ? split(kPackagedRoots, ' ') : std::vector<std::string>{""}) {
    if (disk_.status(root).kind == Kind::kFolder) {
      disk_.walk(root,
                 [&](const std::string& path, const Status& status) { return owns(path) && visit(path, status); });
    }
  }
}

std::string Tree::statePath(std::string_view name) const {
  const std::string_view folder = isPackaged_ ? kPackagedPatchStateFolder : kPatchStateFolder;
  return name.empty() ? std::string(folder) : pathIn(folder, name);
}

void Tree::makeStateFolder(const std::string& path, uint32_t mode) const {
  if (!disk_.exists(path)) {
    // Bookkeeping does not count as a change to the folder above.
    const State above = disk_.state(parentOf(path));
    disk_.makeFolder(path);
    if (::geteuid() == 0 || ::geteuid() == above.attributes.user) {
      disk_.setAttributes(parentOf(path), above.attributes);
    }
  }
  // A crash can leave a folder that was not given its attributes, or not synced.
  requireProtected(path);
  const Attributes now = disk_.status(path).attributes;
  if (now.mode != mode || now.user != top_.user) {
    disk_.setAttributes(path, {mode, top_.user, now.group});
  }
  disk_.sync({path, parentOf(path)});
}

void Tree::makeState() const {
  if (::geteuid() != 0 && ::geteuid() != top_.user) {
    throw Error("{} belongs to {}; run this as that user or as root", disk_.display(""), userName(top_.user));
  }
  makeStateFolder(statePath(), 0755);
}

std::optional<std::string> Tree::readState(std::string_view name) const {
  requireProtected(statePath(name));
  return disk_.exists(statePath(name)) ? std::optional(disk_.read(statePath(name))) : std::nullopt;
}

void Tree::writeState(std::string_view name, std::string_view text, uint32_t mode) const {
  disk_.replace(statePath(name), text, {mode, top_.user, ::getegid()});
}

void Tree::requireProtected(const std::string& path) const {
  for (std::string at = path; isStatePath(at); at = parentOf(at)) {
    const Status found = disk_.status(at);
    const Attributes& has = found.attributes;
    std::string problem;
    if (found.kind == Kind::kLink || found.kind == Kind::kOther) {
      problem = "is not a plain file or folder; put the real one in its place";
    } else if (found.kind != Kind::kAbsent && has.user != 0 && has.user != top_.user) {
      problem = fmt::format("belongs to {}; check what it holds, then give it to {}", userName(has.user),
                            userName(top_.user));
    } else if ((has.mode & 022) != 0) {
      problem = "can be written by others; check what it holds, then run `chmod go-w` on it";
    }
    if (!problem.empty()) {
      throw Error("only root and the tree's owner may control its keys, history and backups, but {} {}",
                  disk_.display(at), problem);
    }
  }
  if (const std::string above = parentOf(statePath()); (disk_.status(above).attributes.mode & 01002) == 02) {
    throw Error("anyone can write to {}, and so replace the tree's keys and history; run `chmod o-w` on it",
                disk_.display(above));
  }
}

std::string Tree::storeFor(const std::string& path) const {
  std::string folder = parentOf(path);
  std::string& store = storeOfFolder_[folder];
  if (store.empty()) {
    while (disk_.status(folder).kind != Kind::kFolder) {
      folder = parentOf(folder);
    }
    const uint64_t mount = disk_.status(folder).mount;
    while (!folder.empty() && disk_.status(parentOf(folder)).mount == mount) {
      folder = parentOf(folder);
    }
    const bool isStateMount = disk_.status(hasState() ? statePath() : parentOf(statePath())).mount == mount;
    store = isStateMount ? statePath("store") : pathIn(folder, kMountStore);
  }
  return store;
}

}  // namespace berth::patch
