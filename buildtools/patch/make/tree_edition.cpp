#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/make/edition.hpp"
#include "buildtools/patch/tree/accounts.hpp"
#include "buildtools/patch/tree/real_disk.hpp"
#include "buildtools/patch/tree/tree.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"

namespace berth::patch {

Edition Edition::ofTree(const fs::path& top, const std::function<bool(const std::string&)>& wanted) {
  RealDisk disk(top);
  const Tree tree(disk, fs::equivalent(top, "/"));
  Edition edition{.product = tree.product()};
  edition.isIdentified = !edition.product.name.empty();
  std::vector<std::pair<const std::string, Item>*> found;
  for (const std::string& root : tree.roots()) {
    if (disk.status(root).kind != Kind::kFolder) {
      continue;
    }
    disk.walk(root, [&](const std::string& path, const Status& status) {
      if (!tree.owns(path) || !wanted(path)) {
        return false;
      }
      Item& item = found.emplace_back(&*edition.items.try_emplace(path).first)->second;
      item.bytes = top / path;
      item.identity = fmt::format("{}/{}", status.mount, status.inode);
      return true;
    });
  }
  forEachInParallel(found.size(), disk.threads(), [&](size_t i) {
    throwIfInterrupted();
    State state = disk.state(found[i]->first);
    Attributes& has = state.attributes;
    std::erase_if(has.xattrs, [](const auto& entry) { return !isPortableXattr(entry.first); });
    found[i]->second.node = {state.content, has.mode, has.user == tree.top().user ? "" : userName(has.user),
                             has.group == tree.top().group ? "" : groupName(has.group), has.xattrs};
  });
  return edition;
}

}  // namespace berth::patch
