#include "buildtools/patch/tree/disk.hpp"

#include <algorithm>

#include "buildtools/patch/format/paths.hpp"
#include "common/sha256.hpp"

namespace berth::patch {

std::string Disk::read(const std::string& path) const {
  std::string bytes;
  bytes.reserve(status(path).size);
  readBlocks(path, [&](std::string_view block) { bytes.append(block); });
  return bytes;
}

Content Disk::content(const std::string& path, const Status& known) const {
  if (known.kind != Kind::kFile) {
    return {known.kind, 0, known.kind == Kind::kLink ? readLink(path) : ""};
  }
  Sha256 hash;
  readBlocks(path, [&](std::string_view block) { hash.add(block); });
  return {Kind::kFile, known.size, hash.finish()};
}

State Disk::state(const std::string& path) const {
  const Status found = status(path);
  State result{content(path, found), found.attributes};
  if (found.kind == Kind::kFile || found.kind == Kind::kFolder) {
    result.attributes.xattrs = xattrs(path);
  }
  return result;
}

void Disk::walk(const std::string& folder, const std::function<bool(const std::string&, const Status&)>& visit) const {
  for (const std::string& name : list(folder)) {
    const std::string path = pathIn(folder, name);
    if (const Status found = status(path); visit(path, found) && found.kind == Kind::kFolder) {
      walk(path, visit);
    }
  }
}

void Disk::replace(const std::string& path, std::string_view bytes, const Attributes& attributes) {
  const std::string draft = path + ".new";
  if (exists(draft)) {
    remove(draft);
  }
  create(draft, bytes);
  setAttributes(draft, attributes);
  sync({draft});
  rename(draft, path);
  sync({parentOf(path)});
}

void Disk::removeAll(const std::string& path) {
  const Kind kind = status(path).kind;
  std::vector<std::string> paths(kind == Kind::kAbsent ? 0 : 1, path);
  if (kind == Kind::kFolder) {
    walk(path, [&](const std::string& inner, const Status&) {
      paths.push_back(inner);
      return true;
    });
  }
  std::ranges::for_each(paths.rbegin(), paths.rend(), [&](const std::string& inner) { remove(inner); });
  if (exists(parentOf(path))) {
    sync({parentOf(path)});
  }
}

}  // namespace berth::patch
