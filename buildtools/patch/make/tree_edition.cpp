#include <unistd.h>

#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/make/edition.hpp"
#include "buildtools/patch/tree/accounts.hpp"
#include "buildtools/patch/tree/real_disk.hpp"
#include "buildtools/patch/tree/tree.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/status_line.hpp"

namespace berth::patch {

namespace {

// A site's own files are read only to say that they differ, or to find programs among them.
bool isWorthReading(const fs::path& file, const Status& status) {
  return status.kind == Kind::kLink || (status.kind != Kind::kOther && ::access(file.c_str(), R_OK) == 0 &&
                                        (status.size < (uint64_t{64} << 20) || (status.attributes.mode & 0111) != 0));
}

// Under a top that root made, nearly all may still be the builder's.
void dropCommonest(Edition& edition, std::string Node::* account) {
  std::map<std::string, size_t> counts;
  for (const auto& entry : edition.items) {
    ++counts[entry.second.node.*account];
  }
  for (auto& entry : edition.items) {
    if (std::string& name = entry.second.node.*account;
        edition.items.size() > 1 && 10 * counts[name] >= 9 * edition.items.size()) {
      name.clear();
    }
  }
}

}  // namespace

Edition Edition::ofTree(const fs::path& top, const std::vector<std::string>& excluded) {
  RealDisk disk(top);
  const Tree tree(disk, fs::equivalent(top, "/"));
  Edition edition{.product = tree.product()};
  edition.isIdentified = !edition.product.name.empty();
  std::vector<std::pair<const std::string, Item>*> found;
  tree.walk([&](const std::string& path, const Status& status) {
    if (matchesAny(path, excluded) || (isSitePath(path) && !isWorthReading(top / path, status))) {
      return false;
    }
    Item& item = found.emplace_back(&*edition.items.try_emplace(path).first)->second;
    item.bytes = top / path;
    item.identity = fmt::format("{}/{}", status.mount, status.inode);
    return true;
  });
  Activity activity("Hashing the tree's files", found.size());
  forEachInParallel(found.size(), disk.threads(), [&](size_t i) {
    throwIfInterrupted();
    activity.advance();
    State state = disk.state(found[i]->first);
    Attributes& has = state.attributes;
    std::erase_if(has.xattrs, [](const auto& entry) { return !isPortableXattr(entry.first); });
    found[i]->second.node = {state.content, has.mode, has.user == tree.top().user ? "" : userName(has.user),
                             has.group == tree.top().group ? "" : groupName(has.group), has.xattrs};
  });
  dropCommonest(edition, &Node::owner);
  dropCommonest(edition, &Node::group);
  return edition;
}

}  // namespace berth::patch
