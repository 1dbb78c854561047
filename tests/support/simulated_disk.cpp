#include "tests/support/simulated_disk.hpp"

#include <unistd.h>

#include <algorithm>
#include <random>

#include "buildtools/patch/format/paths.hpp"
#include "common/error.hpp"

namespace berth::test {

using patch::Kind;

namespace {

constexpr int64_t kNow = 1'800'000'000'000'000'000;

}  // namespace

SimulatedDisk::SimulatedDisk(const patch::Disk& original) : live_(1) {
  live_[0].attributes = original.state("").attributes;
  std::map<uint64_t, size_t> copies;
  original.walk("", [&](const std::string& path, const patch::Status& found) {
    const auto [copy, isNew] = copies.try_emplace(found.inode, live_.size());
    if (isNew) {
      const patch::State state = original.state(path);
      live_.push_back(
          {found.kind, found.kind == Kind::kFile ? original.read(path) : state.content.identity, state.attributes});
    }
    live_[require(patch::parentOf(path))].names[std::string(patch::nameOf(path))] = copy->second;
    return true;
  });
  base_ = live_;
}

void SimulatedDisk::become(const SimulatedDisk& other) {
  live_ = other.live_;
  base_ = other.base_;
  log_ = other.log_;
  heal();
}

void SimulatedDisk::failAt(size_t first, size_t last, int error, bool readsToo) {
  count_ = 0;
  first_ = first;
  last_ = last;
  error_ = error;
  readsFail_ = readsToo;
}

void SimulatedDisk::count(bool isWrite, const std::string& path) const {
  if (!isWrite && !readsFail_) {
    return;
  }
  if (const size_t number = count_++; number >= first_ && number <= last_) {
    throw systemError("use", path, error_);
  }
}

// A change to a name is only durable with those before it.
void SimulatedDisk::keepEarlierNames() {
  std::set<Name> settled;
  std::ranges::for_each(log_.rbegin(), log_.rend(), [&](Effect& effect) {
    effect.isDurable = effect.isDurable || std::ranges::any_of(effect.names, [&](const auto& entry) {
                         return settled.contains(entry.first);
                       });
    for (const auto& entry : effect.names) {
      if (effect.isDurable) {
        settled.insert(entry.first);
      }
    }
  });
}

void SimulatedDisk::cutPower(unsigned seed) {
  std::minstd_rand random(uint64_t{seed} * 7919);
  for (Effect& effect : log_) {
    if (!effect.isDurable && seed != 0 && random() % 512 < 256) {
      effect.isDurable = true;
      if (effect.bytes) {
        effect.bytes->resize(random() % (effect.bytes->size() + 1));
      }
    }
  }
  keepEarlierNames();
  live_ = base_;
  for (const Effect& effect : std::exchange(log_, {})) {
    if (effect.isDurable) {
      apply(effect);
    }
  }
  base_ = live_;
  heal();
}

void SimulatedDisk::apply(const Effect& effect) {
  for (const auto& [name, inode] : effect.names) {
    Inode& folder = live_[name.first];
    folder.attributes.modified = kNow;
    folder.names[name.second] = inode;
    if (inode == kNone) {
      folder.names.erase(name.second);
    }
  }
  if (effect.bytes) {
    live_[effect.inode].bytes = *effect.bytes;
  }
  if (effect.attributes) {
    patch::Attributes& attributes = live_[effect.inode].attributes;
    const std::optional<int64_t> time = effect.attributes->modified ? effect.attributes->modified : attributes.modified;
    attributes = *effect.attributes;
    attributes.modified = time;
  }
}

void SimulatedDisk::record(Effect effect) {
  apply(effect);
  log_.push_back(std::move(effect));
}

size_t SimulatedDisk::find(const std::string& path) const {
  size_t inode = 0;
  for (size_t start = 0; start < path.size();) {
    const size_t end = std::min(path.find('/', start), path.size());
    const auto found = live_[inode].names.find(path.substr(start, end - start));
    if (found == live_[inode].names.end()) {
      return kNone;
    }
    inode = found->second;
    start = end + 1;
  }
  return inode;
}

size_t SimulatedDisk::require(const std::string& path) const {
  const size_t inode = find(path);
  if (inode == kNone) {
    throw systemError("find", path, ENOENT);
  }
  return inode;
}

SimulatedDisk::Name SimulatedDisk::nameOf(const std::string& path) const {
  const size_t folder = require(patch::parentOf(path));
  if (live_[folder].kind != Kind::kFolder) {
    throw systemError("find", path, ENOTDIR);
  }
  return {folder, std::string(patch::nameOf(path))};
}

void SimulatedDisk::addName(const std::string& path, size_t inode) {
  count(true, path);
  if (find(path) != kNone) {
    throw systemError("create", path, EEXIST);
  }
  record({.names = {{nameOf(path), inode}}});
}

size_t SimulatedDisk::add(const std::string& path, Kind kind, const std::string& bytes) {
  const Inode inode{kind, bytes, {kind == Kind::kFolder ? 0700U : 0600U, ::geteuid(), ::getegid(), {}, kNow}};
  live_.push_back(inode);
  base_.push_back(inode);
  addName(path, live_.size() - 1);
  return live_.size() - 1;
}

patch::Status SimulatedDisk::status(const std::string& path) const {
  count(false, path);
  const size_t number = find(path);
  if (number == kNone) {
    return {};
  }
  const Inode& inode = live_[number];
  patch::Status found{inode.kind, inode.kind == Kind::kFile ? inode.bytes.size() : 0, inode.attributes, 1, number};
  found.attributes.xattrs.clear();
  found.attributes.mode = inode.kind == Kind::kLink ? 0 : found.attributes.mode;
  return found;
}

patch::Xattrs SimulatedDisk::xattrs(const std::string& path) const {
  count(false, path);
  return live_[require(path)].attributes.xattrs;
}

std::string SimulatedDisk::readLink(const std::string& path) const {
  count(false, path);
  return live_[require(path)].bytes;
}

void SimulatedDisk::readBlocks(const std::string& path, const std::function<void(std::string_view)>& consume) const {
  consume(readLink(path));
}

std::vector<std::string> SimulatedDisk::list(const std::string& folder) const {
  count(false, folder);
  std::vector<std::string> names;
  std::ranges::transform(live_[require(folder)].names, std::back_inserter(names),
                         [](const auto& entry) { return entry.first; });
  return names;
}

void SimulatedDisk::create(const std::string& path, std::string_view bytes) {
  const size_t inode = add(path, Kind::kFile, "");
  record({.inode = inode, .bytes = std::string(bytes.substr(0, bytes.size() / 2))});
  count(true, path);
  record({.inode = inode, .bytes = std::string(bytes)});
}

void SimulatedDisk::makeFolder(const std::string& path) { add(path, Kind::kFolder, ""); }

void SimulatedDisk::makeLink(const std::string& path, const std::string& target) { add(path, Kind::kLink, target); }

void SimulatedDisk::hardLink(const std::string& existing, const std::string& path) { addName(path, require(existing)); }

void SimulatedDisk::rename(const std::string& from, const std::string& to) {
  count(true, to);
  if (find(to) != kNone && live_[find(to)].kind == Kind::kFolder) {
    throw systemError("replace", to, EISDIR);
  }
  if (require(from) != find(to)) {
    record({.names = {{nameOf(from), kNone}, {nameOf(to), require(from)}}});
  }
}

void SimulatedDisk::remove(const std::string& path) {
  count(true, path);
  if (!live_[require(path)].names.empty()) {
    throw systemError("remove", path, ENOTEMPTY);
  }
  record({.names = {{nameOf(path), kNone}}});
}

// A link cannot be opened to be synced, so its attributes go with its name.
void SimulatedDisk::setAttributes(const std::string& path, const patch::Attributes& attributes) {
  count(true, path);
  record({.inode = require(path), .attributes = attributes, .isDurable = live_[require(path)].kind == Kind::kLink});
}

void SimulatedDisk::sync(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    count(true, path);
    const size_t inode = ignoresSync ? kNone - 1 : require(path);
    for (Effect& effect : log_) {
      effect.isDurable =
          effect.isDurable || effect.inode == inode ||
          std::ranges::any_of(effect.names, [&](const auto& entry) { return entry.first.first == inode; });
    }
  }
}

}  // namespace berth::test
