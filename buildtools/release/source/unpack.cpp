#include "buildtools/release/source/unpack.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "buildtools/release/source/tar_reader.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

std::vector<std::string> safeParts(const std::string& path) {
  std::vector<std::string> parts = split(path, '/');
  std::erase(parts, ".");
  if (path.starts_with('/') || std::ranges::contains(parts, "..")) {
    throw Error("the path {} leads outside the source tree", path);
  }
  return parts;
}

}  // namespace

Unpacker::Unpacker(fs::path folder) : folder_(std::move(folder)) { fs::create_directories(folder_); }

void Unpacker::claim(const std::string& path, Entry::Kind kind) {
  const auto [earlier, isNew] = written_.emplace(path, kind);
  if (isNew && kind == Entry::Kind::kFolder) {
    fs::create_directory(folder_ / path);
  } else if (!isNew && (kind != Entry::Kind::kFolder || earlier->second != kind)) {
    throw Error("the source tree holds {} twice, or uses it as a folder when it is none", path);
  }
}

void Unpacker::add(const Entry& entry, const Content& content) {
  const std::string path = join(safeParts(entry.path), "/");
  for (size_t slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    claim(path.substr(0, slash), Entry::Kind::kFolder);
  }
  claim(path, entry.kind);

  if (entry.kind == Entry::Kind::kLink) {
    fs::create_symlink(entry.target, folder_ / path);
  } else if (entry.kind == Entry::Kind::kHardLink) {
    const auto original = written_.find(entry.target);
    if (original == written_.end() || original->second != Entry::Kind::kFile) {
      throw Error("{} is a hard link to {}, which is no earlier file of the source tree", path, entry.target);
    }
    fs::create_hard_link(folder_ / entry.target, folder_ / path);
  } else if (entry.kind == Entry::Kind::kFile) {
    File file(folder_ / path, O_WRONLY | O_CREAT | O_EXCL, entry.executable ? 0755 : 0644);
    forEachBlock(content, [&](std::string_view block) { file.write(block); });
    // With the present time, make would regenerate whatever happened to be unpacked first.
    const std::array<timespec, 2> times = {{{.tv_sec = entry.time}, {.tv_sec = entry.time}}};
    if (::futimens(file.descriptor(), times.data()) != 0) {
      throw systemError("set the time of", path);
    }
    file.close();
  }
}

int64_t unpackTarball(const fs::path& tarball, const fs::path& folder) {
  Unpacker unpacker(folder);
  std::string top;
  int64_t newest = 0;
  const auto belowTop = [&](const std::string& path, bool isFolder) {
    const std::vector<std::string> parts = safeParts(path);
    if (parts.empty()) {
      return std::string();
    }
    if (top.empty()) {
      top = parts.front();
    }
    if (parts.front() != top || (parts.size() == 1 && !isFolder)) {
      throw Error("{} is no release tarball: {} is not inside a single top folder", tarball.native(), path);
    }
    return join({parts.begin() + 1, parts.end()}, "/");
  };

  readTar(File(tarball, O_RDONLY), tarball.native(), [&](Entry entry, const Content& content) {
    entry.path = belowTop(entry.path, entry.kind == Entry::Kind::kFolder);
    if (entry.kind == Entry::Kind::kHardLink) {
      entry.target = belowTop(entry.target, false);
    }
    if (!entry.path.empty()) {
      newest = std::max(newest, entry.time);
      unpacker.add(entry, content);
    }
  });
  return newest;
}

}  // namespace berth::release
